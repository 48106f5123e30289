import { useEffect, useState } from 'preact/hooks';

const ITEM = 'fairlane.key';
const changes = new EventTarget();

export interface SignIn {
  key: string | null;
  /** Whether the server's refusal of the key is what ended the last session. */
  refused: boolean;
}

let current: SignIn = { key: sessionStorage.getItem(ITEM), refused: false };

function change(next: SignIn): void {
  current = next;
  if (next.key === null) sessionStorage.removeItem(ITEM);
  else sessionStorage.setItem(ITEM, next.key);
  changes.dispatchEvent(new Event('change'));
}

export const currentKey = (): string | null => current.key;
export const signIn = (key: string): void => change({ key, refused: false });
export const signOut = (refused = false): void => change({ key: null, refused });

/** `/#key=…` signs in. A fragment never reaches a server, and replacing it takes it off the address bar. */
export function takeKeyFromAddress(): void {
  if (!location.hash.startsWith('#key=')) return;
  // In a key, a plus is not a space.
  const key = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('key');
  history.replaceState(null, '', location.pathname);
  if (key) signIn(key);
}

export function useSignIn(): SignIn {
  const [state, setState] = useState(current);
  useEffect(() => {
    const update = (): void => setState(current);
    changes.addEventListener('change', update);
    update();
    return () => changes.removeEventListener('change', update);
  }, []);
  return state;
}
