import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type uPlot from 'uplot';
import { LANES, type Lane } from '../../core/words.js';
import type { HistoryPoint } from '../../monitor/schemas/status.js';
import { inWords } from '../words/format.js';
import { createPlot, dataOf, type Measure } from './plot.js';

interface ChartProps {
  history: HistoryPoint[];
  measure: Measure;
  format(value: number): string;
}

/** Its key gives the values under the pointer, or else each lane's latest. */
export function LaneChart({ history, measure, format }: ChartProps): VNode {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [pointedAt, setPointedAt] = useState<number | undefined>(undefined);

  useEffect(() => {
    const element = box.current as HTMLDivElement;
    const created = createPlot(element, { measure, format, onPoint: setPointedAt });
    const sizes = new ResizeObserver(() =>
      created.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    sizes.observe(element);
    plot.current = created;
    return () => {
      sizes.disconnect();
      created.destroy();
    };
  }, [measure]);
  useEffect(() => plot.current?.setData(dataOf(history, measure)), [history, measure]);

  function valueText(lane: Lane): string {
    const values = history.map(({ lanes }) => lanes[lane][measure]);
    const value = pointedAt === undefined ? values.findLast((each) => each !== null) : values[pointedAt];
    return typeof value === 'number' ? format(value) : '–';
  }

  return (
    <div class="stack tight">
      <div ref={box} class="chart" role="img" aria-label="A line for each lane, over the last two minutes at most" />
      <ul class="key">
        {LANES.map((lane) => (
          <li key={lane} class={`keyed ${lane}`}>
            {inWords(lane)} <b>{valueText(lane)}</b>
          </li>
        ))}
      </ul>
    </div>
  );
}
