import type { Caller } from '../intake/caller.js';
import type { Explanation } from '../shapes/explanation.js';
import { explanationView } from '../store/views/explanation.js';
import { messageRef } from './messages.js';
import type { Service } from './service.js';

export async function explain({ store, monitor }: Service, caller: Caller, id: string): Promise<Explanation> {
  const ref = messageRef(caller, id);
  await monitor.ledger.flush();
  const evidence = await store.monitor.evidence(ref);
  monitor.showWait(evidence.view);
  return explanationView(evidence);
}
