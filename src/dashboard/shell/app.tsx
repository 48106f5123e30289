import type { VNode } from 'preact';
import { session } from '../data/session.js';
import { useShared } from '../data/shared.js';
import { Frame } from './frame.js';
import { SignInPage } from './sign-in.js';

export function App(): VNode {
  const { key, refused } = useShared(session);
  // Keyed, so that nothing read with one key is left on show for the next.
  return key === null ? <SignInPage refused={refused} /> : <Frame key={key} />;
}
