import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { RecipientReport } from '../../../features/campaigns/schemas.js';
import type { Status } from '../../../monitor/schemas/status.js';
import { useAction } from '../../data/action.js';
import { ActionButton, Form, Input, Select } from '../../ui/form.js';
import { Icon } from '../../ui/icon.js';
import { Card } from '../../ui/layout.js';
import { Failure } from '../../ui/states.js';
import { counted } from '../../words/format.js';
import { survey } from './drafts.js';
import type { Editor, Plan } from './plan.js';

interface FileStepProps extends Editor {
  numbers: Status['caller']['numbers'];
  surveyed: RecipientReport | undefined;
  onSurvey(report: RecipientReport | undefined): void;
}

function summaryOf({ added, duplicates, rejected, columns }: RecipientReport): string {
  const size = `${counted(added + duplicates + rejected, 'row')} and ${counted(columns.length, 'column')}`;
  return rejected > 0 ? `${size}; ${counted(rejected, 'row')} cannot be used` : size;
}

export function FileStep({ plan, change, bind, numbers, surveyed, onSurvey }: FileStepProps): VNode {
  const action = useAction();
  const tenantsOf = (from: string): string[] => numbers.find(({ name }) => name === from)?.tenants ?? [];
  const tenants = tenantsOf(plan.from);
  // The options open at the first trouble, and do not close under the hand that is mending it.
  const hadTrouble = useRef(false);
  hadTrouble.current ||= Boolean(action.error || surveyed?.rejected);

  function read(next: Plan): Promise<void> {
    return action.run(async () => {
      change(next);
      onSurvey(undefined);
      onSurvey(await survey(next));
    });
  }

  function choose(input: HTMLInputElement): void {
    const file = input.files?.[0];
    // Or choosing the same file again, once it is mended, would raise no event.
    input.value = '';
    if (file) void read({ ...plan, file, name: plan.name || file.name.replace(/\.\w+$/, '') });
  }

  const chooseNumber = (from: string): void =>
    change({ from, tenant: tenantsOf(from).includes(plan.tenant) ? plan.tenant : tenantsOf(from)[0] });

  return (
    <Card title="1. Recipients">
      <div class="fields">
        <Select label="Send from" options={numbers.map(({ name }) => name)} value={plan.from} onValue={chooseNumber} />
        {tenants.length > 1 && <Select label="As tenant" options={tenants} {...bind('tenant')} />}
      </div>
      <div class="drop">
        <Icon name="upload" />
        <b>{plan.file?.name ?? 'Choose a file, or drop one here'}</b>
        <small role="status">
          {action.busy
            ? 'Reading…'
            : surveyed
              ? summaryOf(surveyed)
              : 'CSV, Excel (xlsx) or JSON Lines, with a column of phone numbers'}
        </small>
        <input type="file" aria-label="File of recipients" onChange={(event) => choose(event.currentTarget)} />
      </div>
      <Failure error={action.error} />
      {plan.file && (
        <details open={hadTrouble.current}>
          <summary>How to read the file</summary>
          <Form class="stack" onSubmit={() => read(plan)}>
            <div class="fields">
              <Input label="Phone column" placeholder="Found by its name" {...bind('phoneColumn')} />
              <Input label="Country" hint="For numbers with no country code, such as GB" {...bind('country')} />
              <Input label="Country column" hint="If each row has its own" {...bind('countryColumn')} />
              <Input label="Sheet" placeholder="The first that fits" {...bind('sheet')} />
              <Input label="Encoding" placeholder="UTF-8" {...bind('encoding')} />
            </div>
            <div>
              <ActionButton action={action}>Read it again</ActionButton>
            </div>
          </Form>
        </details>
      )}
    </Card>
  );
}
