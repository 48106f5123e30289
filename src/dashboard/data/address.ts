import { useEffect, useState } from 'preact/hooks';

/** `#/messages/msg_1?lane=bulk` is the section `messages`, the id `msg_1` and a query. */
export interface Address {
  section: string;
  id: string | undefined;
  query: Record<string, string>;
}

function addressOf(hash: string): Address {
  const [, section = '', id, search] = /^#\/(\w*)(?:\/(\w[\w.-]*))?(?:\?(.*))?/.exec(hash) ?? [];
  return { section, id, query: Object.fromEntries(new URLSearchParams(search)) };
}

export function useAddress(): Address {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const update = (): void => setHash(location.hash);
    addEventListener('hashchange', update);
    update();
    return () => removeEventListener('hashchange', update);
  }, []);
  return addressOf(hash);
}

export function goTo(hash: string): void {
  location.hash = hash;
}
