import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { CampaignView, RecipientReport } from '../../../features/campaigns/schemas.js';
import { useAction } from '../../data/action.js';
import { goTo } from '../../data/address.js';
import { ContentSample } from '../../messages/content.js';
import { ActionButton } from '../../ui/form.js';
import { Card, Facts } from '../../ui/layout.js';
import { Failure, Notice } from '../../ui/states.js';
import { type Column, Table } from '../../ui/table.js';
import { counted, figure, moment } from '../../words/format.js';
import { order } from '../data.js';
import { ExpiryWarning } from '../progress.js';
import { filledDraft } from './drafts.js';
import type { Plan } from './plan.js';

const PROBLEM_COLUMNS: Column<RecipientReport['problems'][number]>[] = [
  { title: 'Row', cell: ({ row }) => `Row ${row}` },
  { title: 'Column', cell: ({ column }) => column },
  { title: 'Problem', kind: 'prose', cell: ({ message }) => message },
];

export function ReviewStep({ plan, report }: { plan: Plan; report: RecipientReport }): VNode {
  const { added, duplicates, rejected, forecast, obstacles = [] } = report;
  const action = useAction();
  const top = useRef<HTMLDivElement>(null);
  const draft = useRef<CampaignView>(null);
  useEffect(() => top.current?.focus(), []);

  async function start(): Promise<void> {
    // If the answer to a start is lost, a second try must start the same campaign and not a copy.
    draft.current ??= await filledDraft(plan);
    await order(draft.current, 'start');
    goTo(`#/campaigns/${draft.current.id}`);
  }

  return (
    <div ref={top} tabIndex={-1}>
      <Card title="3. Check and start">
        <Facts
          layout="figures"
          of={{
            Recipients: figure(added),
            Duplicates: figure(duplicates),
            'Left out': figure(rejected),
            'Would finish': forecast.finishesAt && moment(forecast.finishesAt),
          }}
        />
        {obstacles.map((obstacle) => (
          <Notice key={obstacle} tone="bad" title={obstacle} />
        ))}
        <ExpiryWarning forecast={forecast} />
        <Findings {...report} />
        <Failure error={action.error} />
        {added > 0 && obstacles.length === 0 && (
          <div>
            <ActionButton action={action} look="primary" does={start}>
              {action.busy ? 'Starting…' : `Start sending to ${counted(added, 'recipient')}`}
            </ActionButton>
          </div>
        )}
      </Card>
    </div>
  );
}

function Findings({ samples, notes, byCountry, problems }: RecipientReport): VNode {
  const countries = Object.entries(byCountry).map(([country, count]) => `${country} ${figure(count)}`);
  return (
    <>
      {samples.length > 0 && <h2>Sample messages</h2>}
      <div class="fields">
        {samples.map(({ row, to, content }) => (
          <ContentSample key={row} caption={`Row ${row}, to ${to}`} content={content} />
        ))}
      </div>
      <h2>How the file was read</h2>
      <ul class="points">
        {notes.map((note) => (
          <li key={note}>{note}</li>
        ))}
        {countries.length > 0 && <li>By country: {countries.join(', ')}.</li>}
      </ul>
      {problems.length > 0 && (
        <>
          <h2>Rows that are left out</h2>
          <div class="capped">
            <Table label="Problems" rows={problems} columns={PROBLEM_COLUMNS} keyOf={({ row }) => row} />
          </div>
        </>
      )}
    </>
  );
}
