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

const NUMBERS_AT_ONCE = 4;

const MARK_OF_LEVEL = {
  ok: styled('green', '  ok       '),
  warning: styled('yellow', '  warning  '),
  problem: styled('red', '  problem  '),
};

interface Report {
  problems: number;
  warnings: number;
  numbers: { name: string; findings: Finding[] }[];
}

export async function check(options: { config: string; offline?: boolean; json?: boolean }): Promise<void> {
  const settings = resolveConfig(await readConfigFile(options.config));
  const client = new GraphClient();
  const checks = [...(options.offline ? [] : settings.numbers.values())].map((number) => async () => ({
    name: number.name,
    findings: await checkNumber(new Inquiry(client, settings, number)),
  }));
  const numbers = await new PQueue({ concurrency: NUMBERS_AT_ONCE }).addAll(checks).finally(() => client.close());
  const total = (level: Finding['level']) =>
    numbers.flatMap(({ findings }) => findings).filter((each) => each.level === level).length;
  const report = { problems: total('problem'), warnings: total('warning'), numbers };
  show(options, report, () => [`${options.config} is valid.`, ...describe(report)]);
  if (report.problems > 0) process.exitCode = EXIT.failed;
}

function describe({ numbers, problems, warnings }: Report): Line[] {
  if (numbers.length === 0) return ['No number was tried against the provider.'];
  const lines = numbers.flatMap(({ name, findings }): Line[] => [
    '',
    styled('bold', name),
    ...findings.flatMap(({ level, says, fix }) => [
      [MARK_OF_LEVEL[level], says],
      ...(fix ? [`           ${fix}`] : []),
    ]),
  ]);
  return [...lines, '', `Problems: ${count(problems)}. Warnings: ${count(warnings)}.`];
}
