import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type Comparison, compare, type Policy } from '../../simulate/compare.js';
import { readWorkload } from '../../simulate/workload.js';
import { readTextFile } from './files.js';
import { count, duration } from './output/figures.js';
import { inLaneColour } from './output/lanes.js';
import { note, show } from './output/print.js';
import { table } from './output/table.js';
import { type Line, styled } from './output/text.js';

const EXAMPLE = join(createRequire(import.meta.url).resolve('#package'), '../config/workload.yaml');

export async function simulate(
  file: string | undefined,
  options: { policy?: Policy[]; json?: boolean },
): Promise<void> {
  if (file === undefined) note(`Running the example. To describe your own workload, copy ${EXAMPLE}`, '');
  const workload = readWorkload(await readTextFile(file ?? EXAMPLE), file ?? EXAMPLE);
  const policies = new Set<Policy>([workload.setup.policy, ...(options.policy ?? []), 'fifo']);
  show(options, { data: compare(workload, [...policies]) }, ({ data }) => describe(data));
}

function describe(comparisons: Comparison[]): Line[] {
  const rows = comparisons.flatMap(({ lane, tenant, messages, results }) =>
    results.map(({ policy, p50Ms, p99Ms, maxMs, finishedAtMs }, index) => [
      ...(index === 0 ? [inLaneColour(lane), tenant, count(messages)] : ['', '', '']),
      ...[policy, ...[p50Ms, p99Ms, maxMs, finishedAtMs].map(duration)].map((text) =>
        styled(policy === 'fifo' ? 'dim' : undefined, text),
      ),
    ]),
  );
  return [
    ...table(rows, ['lane', 'tenant', 'messages', 'policy', 'p50 wait', 'p99 wait', 'max wait', 'finished']),
    '',
    'The real scheduler on a virtual clock; fifo is first-in-first-out on each number.',
    'The store takes no time, the provider takes everything, and nothing expires.',
  ];
}
