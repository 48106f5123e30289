import PQueue from 'p-queue';
import { readConfigFile } from '../../../config/file.js';
import { resolveConfig } from '../../../config/resolve.js';
import { GraphClient } from '../../../transport/graph-client.js';
import { EXIT } from '../exit-codes.js';
import { count } from '../output/figures.js';
import { show } from '../output/print.js';
import { type Line, styled } from '../output/text.js';
import type { Finding } from './finding.js';
import { Inquiry } from './inquiry.js';
import { checkNumber } from './number.js';
import { withStoredEntries } from './stored-entries.js';

const NUMBERS_AT_ONCE = 4;

const MARK_OF_LEVEL = {
  ok: styled('green', '  ok       '),
  warning: styled('yellow', '  warning  '),
  problem: styled('red', '  problem  '),
};

interface Report {
  problems: number;
  warnings: number;
  store: Finding[];
  numbers: { name: string; findings: Finding[] }[];
}

export async function check(options: { config: string; offline?: boolean; json?: boolean }): Promise<void> {
  const file = resolveConfig(await readConfigFile(options.config));
  const { settings, findings: store } = options.offline
    ? { settings: file, findings: [] }
    : await withStoredEntries(file);
  const client = new GraphClient();
  const checks = [...(options.offline ? [] : settings.numbers.values())].map((number) => async () => ({
    name: number.name,
    findings: await checkNumber(new Inquiry(client, settings, number)),
  }));
  const numbers = await new PQueue({ concurrency: NUMBERS_AT_ONCE }).addAll(checks).finally(() => client.close());
  const total = (level: Finding['level']) =>
    [...store, ...numbers.flatMap(({ findings }) => findings)].filter((each) => each.level === level).length;
  const report = { problems: total('problem'), warnings: total('warning'), store, numbers };
  show(options, report, () => [`${options.config} is valid.`, ...describe(report)]);
  if (report.problems > 0) process.exitCode = EXIT.failed;
}

function describe({ store, numbers, problems, warnings }: Report): Line[] {
  const parts = store.length > 0 ? [{ name: 'The store', findings: store }, ...numbers] : numbers;
  if (parts.length === 0) return ['No number was tried against the provider.'];
  const lines = parts.flatMap(({ name, findings }): Line[] => [
    '',
    styled('bold', name),
    ...findings.flatMap(({ level, says, fix }) => [
      [MARK_OF_LEVEL[level], says],
      ...(fix ? [`           ${fix}`] : []),
    ]),
  ]);
  return [...lines, '', `Problems: ${count(problems)}. Warnings: ${count(warnings)}.`];
}
