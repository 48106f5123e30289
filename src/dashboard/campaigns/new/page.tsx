import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RecipientReport } from '../../../features/campaigns/schemas.js';
import type { Status } from '../../../monitor/schemas/status.js';
import { NoNumbers } from '../../numbers/table.js';
import { Page } from '../../ui/layout.js';
import { FileStep } from './file-step.js';
import { MessageStep } from './message-step.js';
import { blankPlan, type Editor, type Plan } from './plan.js';
import { ReviewStep } from './review-step.js';

export function NewCampaignPage({ caller: { numbers } }: { caller: Status['caller'] }): VNode {
  const [plan, setPlan] = useState(() => blankPlan(numbers[0]?.name ?? '', numbers[0]?.tenants[0] ?? ''));
  const [surveyed, setSurveyed] = useState<RecipientReport | undefined>(undefined);
  const [checked, setChecked] = useState<{ plan: Plan; report: RecipientReport } | undefined>(undefined);
  const change: Editor['change'] = (fields) => setPlan((last) => ({ ...last, ...fields }));
  const editor: Editor = {
    plan,
    change,
    bind: (field) => ({ value: plan[field], onValue: (value) => change({ [field]: value }) }),
  };
  return (
    <Page title="New campaign" back="campaigns" note="Nothing is sent until you have checked it and pressed Start.">
      {numbers.length === 0 ? (
        <NoNumbers />
      ) : (
        <FileStep {...editor} numbers={numbers} surveyed={surveyed} onSurvey={setSurveyed} />
      )}
      {surveyed && (
        <MessageStep {...editor} columns={surveyed.columns} onCheck={(report) => setChecked({ plan, report })} />
      )}
      {/* Any edit makes a new plan, so only what was checked can be started. */}
      {checked?.plan === plan && <ReviewStep {...checked} />}
    </Page>
  );
}
