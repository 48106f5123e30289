import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { CampaignReview, CampaignView } from '../../features/campaigns/schemas.js';
import { Card } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { counted, figure } from '../words/format.js';
import { useReview } from './data.js';
import { inFormWords } from './words.js';

type Example = CampaignReview['examples'][number];

/** A review reads every queued row, so past this many it waits to be asked for. */
const QUICK_REVIEW_ROWS = 20_000;

export const OMISSIONS: Record<Example['reason'], string> = {
  rejected: 'Unusable',
  duplicate: 'Repeated',
  opted_out: 'Opted out',
  frequency_cap: 'Messaged too recently',
};

const COLUMNS: Column<Example>[] = [
  {
    title: 'Row',
    kind: 'wide',
    cell: ({ row, to }) => (
      <>
        Row {row}
        <small>{to}</small>
      </>
    ),
  },
  {
    title: 'Why',
    kind: 'prose',
    cell: ({ reason, column, message }) => (
      <>
        {OMISSIONS[reason]}
        {reason === 'rejected' && column && `: ${column}`}
        <small>{inFormWords(message)}</small>
      </>
    ),
  },
];

export function LeftOutRows({ examples, total }: { examples: Example[]; total: number }): VNode {
  return (
    <>
      <div class="capped">
        <Table label="Rows left out" rows={examples} columns={COLUMNS} keyOf={({ row, to }) => `${row} ${to}`} />
      </div>
      {examples.length < total && (
        <small>
          These are {figure(examples.length)} of {figure(total)}. The report names every unusable or repeated row.
        </small>
      )}
    </>
  );
}

/** For a campaign that has started: the rows that never became messages. */
export function LeftOutOfFile({ id, funnel, counts }: CampaignView): VNode | null {
  const [isShown, setShown] = useState(counts.queued <= QUICK_REVIEW_ROWS);
  const total = funnel.rejected + funnel.duplicates;
  if (total === 0) return null;
  const show = !isShown && (
    <button type="button" onClick={() => setShown(true)}>
      Show them
    </button>
  );
  return (
    <Card
      title="Left out of the file"
      note={`${counted(funnel.rejected, 'unusable row')}, ${figure(funnel.duplicates)} repeated`}
      actions={show}
    >
      {isShown && <StoredRows id={id} total={total} />}
    </Card>
  );
}

function StoredRows({ id, total }: { id: string; total: number }): VNode {
  const isOfFile = ({ reason }: Example): boolean => reason === 'rejected' || reason === 'duplicate';
  return (
    <Loaded from={useReview(id)}>
      {({ examples }) => <LeftOutRows examples={examples.filter(isOfFile)} total={total} />}
    </Loaded>
  );
}
