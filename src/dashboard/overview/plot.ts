import uPlot from 'uplot';
import { LANES } from '../../core/words.js';
import type { HistoryPoint } from '../../monitor/schemas/status.js';

export type Measure = 'waitP99Ms' | 'sentPerSecond';

/** The chart reaches back only as far as there is traffic, so that a new start fills it soon. */
const SPANS_SECONDS = [20, 40, 60, 80, 120];
/** A wait axis has these marks, so that a reply's milliseconds and a campaign's hours can be read on one chart. */
const WAIT_MARKS_MS = [1, 10, 100, 1000, 10_000, 60_000, 600_000, 3_600_000, 36_000_000, 432_000_000, 4_320_000_000];
const FLOOR_MS = 1;

/** A canvas cannot use a CSS variable, so each is read when it is drawn with. */
const styled = (name: string) => (): string => getComputedStyle(document.body).getPropertyValue(name);

/** uPlot breaks a line at null, and draws on through undefined. One second with nothing sent should not break it. */
function bridged(values: (number | null)[]): (number | null | undefined)[] {
  return values.map((value, index) => value ?? (values[index - 1] && values[index + 1] ? undefined : null));
}

/** Seconds before the last point, then a series for each lane. */
export function dataOf(history: HistoryPoint[], measure: Measure): uPlot.AlignedData {
  const endMs = Date.parse(history.at(-1)?.at ?? '');
  const drawn = (value: number | null): number | null =>
    measure === 'waitP99Ms' && value !== null ? Math.max(FLOOR_MS, value) : value;
  return [
    history.map(({ at }) => (Date.parse(at) - endMs) / 1000),
    ...LANES.map((lane) => bridged(history.map(({ lanes }) => drawn(lanes[lane][measure])))),
  ];
}

function waitMarksUpTo(topMs: number): number[] {
  const last = WAIT_MARKS_MS.findIndex((mark) => mark >= Math.max(topMs, 1000));
  return last < 0 ? WAIT_MARKS_MS : WAIT_MARKS_MS.slice(0, last + 1);
}

function spanOf([seconds, ...lanes]: uPlot.AlignedData): number {
  const first = seconds.find((_second, index) => lanes.some((values) => values[index])) ?? -Infinity;
  return SPANS_SECONDS.find((span) => span >= -first) ?? Math.max(...SPANS_SECONDS);
}

/** A lane that sends seldom has points with no neighbour, which a line would not show. */
function lonePoints({ data }: uPlot, series: number): number[] {
  const isGap = (index: number): boolean => data[series]?.[index] === null || !(index in data[0]);
  return [...data[0].keys()].filter((index) => !isGap(index) && isGap(index - 1) && isGap(index + 1));
}

interface PlotOptions {
  measure: Measure;
  format(value: number): string;
  /** With the index of the point under the pointer, if any. */
  onPoint(index: number | undefined): void;
}

export function createPlot(box: HTMLElement, { measure, format, onPoint }: PlotOptions): uPlot {
  const isWait = measure === 'waitP99Ms';
  const axis: uPlot.Axis = { stroke: styled('--muted'), font: `11px ${styled('--font')()}`, ticks: { show: false } };
  const options: uPlot.Options = {
    width: box.clientWidth,
    height: box.clientHeight,
    padding: [8, 14, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false } },
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? undefined)] },
    scales: {
      x: { time: false, range: ({ data }) => [-spanOf(data), 0] },
      y: isWait
        ? { distr: 3, range: (_plot, _min, max) => [FLOOR_MS, waitMarksUpTo(max).at(-1) ?? max] }
        : { range: (_plot, _min, max) => [0, Math.max(4, 1.15 * max)] },
    },
    axes: [
      {
        ...axis,
        size: 26,
        grid: { show: false },
        gap: 10,
        splits: (_plot, _axis, min) => [1, 0.75, 0.5, 0.25, 0].map((part) => part * min),
        values: (_plot, marks) => marks.map((seconds) => (seconds === 0 ? 'now' : `−${-seconds} s`)),
      },
      {
        ...axis,
        size: 48,
        grid: { stroke: styled('--line'), width: 1 },
        ...(isWait && { splits: (_plot, _axis, _min, max) => waitMarksUpTo(max), filter: (_plot, marks) => marks }),
        values: (_plot, marks) => marks.map(format),
      },
    ],
    series: [
      {},
      ...LANES.map(
        (lane): uPlot.Series => ({
          stroke: styled(`--${lane}`),
          width: 1.5,
          points: { show: false, filter: lonePoints, size: 4, width: 0, fill: styled(`--${lane}`) },
        }),
      ),
    ],
  };
  return new uPlot(options, dataOf([], measure), box);
}
