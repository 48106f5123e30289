import { Shared } from './shared.js';

const KEY_ITEM = 'fairlane.key';
const ID_ITEM = 'fairlane.session';

export interface Session {
  key: string | null;
  /** Whether the server's refusal of the key is what ended the last session. */
  refused: boolean;
  /** Aborted when the session ends, and its calls with it. */
  end: AbortController;
}

export const session = new Shared<Session>({
  key: sessionStorage.getItem(KEY_ITEM),
  refused: false,
  end: new AbortController(),
});

/** `crypto.randomUUID` is missing on plain HTTP. */
export const randomId = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** Whatever a page has kept in `sessionStorage` goes with the session. */
function change(key: string | null, refused: boolean): void {
  session.value.end.abort();
  sessionStorage.clear();
  if (key !== null) {
    sessionStorage.setItem(KEY_ITEM, key);
    sessionStorage.setItem(ID_ITEM, randomId());
  }
  claimAddress();
  session.set({ key, refused, end: new AbortController() });
}

export const signIn = (key: string): void => change(key, false);
export const signOut = (refused = false): void => change(null, refused);

/** An address can hold a customer's number. Each is marked with its session, and emptied if another comes back to it. */
function claimAddress(): void {
  const id = sessionStorage.getItem(ID_ITEM);
  history.replaceState(id, '', (history.state ?? id) === id ? location.href : location.pathname);
}

/** `/#key=…` signs in. A fragment never reaches a server, and replacing it takes it off the address bar. */
export function checkAddress(): void {
  // In a key, a plus is not a space.
  const key = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('key');
  if (key && location.hash.startsWith('#key=')) {
    history.replaceState(null, '', location.pathname);
    signIn(key);
  } else claimAddress();
}
