import { expect, test } from 'vitest';
import { startRig } from '../support/rig.js';

test('a listener that is added after all were removed hears of changes', async () => {
  const rig = await startRig();
  rig.sender.on('message', () => {}).removeAllListeners();
  const states = [];
  rig.sender.on('message', ({ state }) => states.push(state));
  await rig.until(await rig.send(), 'accepted');
  await expect.poll(() => states).toContain('accepted');
});
