import type { VNode } from 'preact';
import type { Status } from '../../monitor/schemas/status.js';
import { Trouble } from '../trouble/notices.js';
import { Page } from '../ui/layout.js';
import { figure } from '../words/format.js';
import { NumberTable } from './table.js';

export function NumbersPage({ status: { numbers, totals } }: { status: Status }): VNode {
  return (
    <Page title="Numbers" note="Bulk stops short of each number’s rate by its reserve, so that replies find room.">
      <Trouble about={{}} />
      <div class="card">
        <NumberTable numbers={numbers} />
      </div>
      {totals.numbers > numbers.length && (
        <small>{`${numbers.length} of ${figure(totals.numbers)} numbers: those in trouble, and the busiest.`}</small>
      )}
    </Page>
  );
}
