import type { VNode } from 'preact';
import { useSignIn } from '../data/key.js';
import { Frame } from './frame.js';
import { SignInPage } from './sign-in.js';

export function App(): VNode {
  const { key, refused } = useSignIn();
  // Keyed, so that nothing read with one key is left on show for the next.
  return key === null ? <SignInPage refused={refused} /> : <Frame key={key} />;
}
