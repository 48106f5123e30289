import type { Explanation } from '../../monitor/schemas/explanation.js';
import { Client, path } from './client.js';
import type { DaemonOptions } from './options.js';
import { duration } from './output/figures.js';
import { inLaneColour } from './output/lanes.js';
import { show } from './output/print.js';
import { table } from './output/table.js';
import { type Line, styled } from './output/text.js';

export async function explain(id: string, options: DaemonOptions): Promise<void> {
  show(options, await new Client(options).get<Explanation>(path`/v1/messages/${id}/explain`), describe);
}

function describe({ message, summary, whyLane, whySlot, waitedMs, waits, timeline }: Explanation): Line[] {
  const { id, state, lane, tenant, from, to } = message;
  return [
    [styled('bold', id), `  ${state}  `, inLaneColour(lane), `  ${tenant}: ${from} to ${to}`],
    summary,
    ...section('Why this lane', [whyLane]),
    ...section('Why it got a slot', whySlot ? [whySlot] : []),
    ...section(
      `Waited ${duration(waitedMs)}`,
      waits.map(({ text }) => text),
    ),
    ...section('Timeline', table(timeline.map(({ at, text }) => [styled('dim', at), text]))),
  ];
}

function section(title: string, lines: Line[]): Line[] {
  return lines.length > 0 ? ['', styled('bold', title), ...lines.map((line) => ['  ', line].flat())] : [];
}
