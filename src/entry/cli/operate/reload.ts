import type { Reloaded } from '../../../service/service.js';
import { Client } from '../client.js';
import type { DaemonOptions } from '../options.js';
import { show } from '../output/print.js';

export async function reload(options: DaemonOptions): Promise<void> {
  show(options, await new Client(options).post<Reloaded>('/v1/reload'), ({ needsRestart }) => [
    `Reloaded.${needsRestart.length > 0 ? ` These take effect at the next start: ${needsRestart.join(', ')}.` : ''}`,
  ]);
}
