import { writeFileSync } from 'node:fs';
import { lineOf, Scoreboard } from '../harness/figures.js';
import { command, machine, type Options, scaleOf, wholeNumber, writeJson } from '../harness/options.js';
import { labelled } from '../harness/scenario.js';
import { runProgram, type Scope } from '../harness/scope.js';
import { limited } from '../harness/time.js';
import { chartOf, type Panel } from './chart.js';
import type { Comparison } from './comparison.js';
import { life } from './life.js';
import { preparePeers } from './peers.js';
import { replies } from './replies.js';
import { throughput } from './throughput.js';

const COMPARISONS: Record<string, Comparison> = { life, throughput, replies };
const SYSTEMS = [...new Set([...life.contenders, ...throughput.contenders].map(({ system }) => system))];
const LIMIT_MINUTES = 6;

const program = command('npm run bench:peers --', 3)
  .description('Runs fairlane and other Node queues in turn, each in a fresh process with a fresh server.')
  .argument('[comparison...]', 'life, throughput or replies; default: all')
  .option('--only <systems>', `some of ${SYSTEMS}`, (text) => text.split(','))
  .option('--in-flight <count>', 'requests in flight; default: each system’s better of 256 and 512', wholeNumber)
  .option('--chart <file>', 'also draw the medians as SVG')
  .parse();
const options = program.opts<Options & { only?: string[]; inFlight?: number; chart?: string }>();
const inFlightChoices = options.inFlight ? [options.inFlight] : [256, 512];

function among(known: string[], asked: string[] = []): string[] {
  const unknown = asked.find((name) => !known.includes(name));
  if (unknown !== undefined) program.error(`There is no "${unknown}". Choose from ${known.join(', ')}.`);
  return asked.length > 0 ? asked : known;
}

async function compare(scope: Scope, comparison: Comparison, board: Scoreboard): Promise<Panel> {
  for (let run = 1; run <= options.runs; run++) {
    console.log(` Run ${run} of ${options.runs}`);
    // Every other round goes backwards, so that nobody always follows the same contender.
    for (const contender of run % 2 ? comparison.contenders : comparison.contenders.toReversed()) {
      const trial = { scale: scaleOf(options), report: labelled(board.report, contender.label), inFlightChoices };
      await scope.within((scope) => limited(LIMIT_MINUTES, contender.run({ ...trial, scope })));
    }
  }
  const medians = board.medians();
  console.log([' Medians', ...medians.map(lineOf)].join('\n'));
  const medianOf = (label: string, figure: string): number | undefined =>
    medians.find(({ name }) => name === `${label}: ${figure}`)?.value;
  comparison.conclude(medianOf, board.report);
  const { title, figure } = comparison.chart;
  const bars = comparison.contenders
    .filter(({ role }) => role !== 'ceiling')
    .map(({ label, role }) => ({ label, value: medianOf(label, figure) ?? 0, isOurs: role === 'ours' }))
    .sort((a, b) => Number(b.isOurs) - Number(a.isOurs) || b.value - a.value);
  return { title, bars };
}

const [names, systems] = [among(Object.keys(COMPARISONS), program.args), among(SYSTEMS, options.only)];
preparePeers();
await runProgram(async (scope) => {
  const [results, panels] = [{} as Record<string, object>, [] as Panel[]];
  console.log(machine(options));
  for (const name of names) {
    const comparison = COMPARISONS[name] as Comparison;
    const contenders = comparison.contenders.filter(({ system }) => systems.includes(system));
    if (contenders.length === 0) continue;
    console.log(`\n${name}: ${comparison.about}`);
    const board = new Scoreboard();
    panels.push(await compare(scope, { ...comparison, contenders }, board));
    results[name] = { figures: board.medians() };
    writeJson(options, results);
  }
  if (options.chart) writeFileSync(options.chart, chartOf(panels, `Medians of ${options.runs}. ${machine(options)}.`));
});
