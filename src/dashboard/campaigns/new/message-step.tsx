import type { VNode } from 'preact';
import type { RecipientReport } from '../../../features/campaigns/schemas.js';
import { useAction } from '../../data/action.js';
import { ActionButton, Form, Input, Select } from '../../ui/form.js';
import { Card } from '../../ui/layout.js';
import { Failure } from '../../ui/states.js';
import { check } from './drafts.js';
import type { Editor, Parameter } from './plan.js';

interface MessageStepProps extends Editor {
  columns: string[];
  onCheck(report: RecipientReport): void;
}

export function MessageStep(props: MessageStepProps): VNode {
  const { plan, bind, onCheck } = props;
  const action = useAction();
  return (
    <Card title="2. Message" note="A template that Meta has approved, with a column for each of its parameters">
      <Form class="stack" onSubmit={() => action.run(() => check(plan).then(onCheck))}>
        <div class="fields">
          <Input label="Campaign name" required maxLength={200} {...bind('name')} />
          <Input label="Template" required placeholder="spring_sale" {...bind('template')} />
          <Input label="Language" required placeholder="en_GB" {...bind('language')} />
        </div>
        <Parameters {...props} />
        <details>
          <summary>Header image and timing</summary>
          <div class="fields">
            <Input label="Header image" hint="A link, or {{column}}" {...bind('headerImage')} />
            <Input label="Not before" hint="In your own time zone" type="datetime-local" {...bind('sendAt')} />
            <Input label="Each day from" type="time" required={plan.windowTo !== ''} {...bind('windowFrom')} />
            <Input label="Until" type="time" required={plan.windowFrom !== ''} {...bind('windowTo')} />
            <Input label="Time zone of those hours" {...bind('timeZone')} />
          </div>
        </details>
        <Failure error={action.error} />
        <div>
          <ActionButton action={action} look="primary">
            {action.busy ? 'Checking…' : 'Check the campaign'}
          </ActionButton>
        </div>
      </Form>
    </Card>
  );
}

function Parameters({ plan: { parameters }, change, columns }: MessageStepProps): VNode {
  // A name with a brace in it cannot be written as {{column}}.
  const usable = columns.filter((column) => !/[{}]/.test(column));
  const set = (next: Parameter[]): void => change({ parameters: next });
  return (
    <>
      {parameters.map((parameter, index) => {
        const edit = (fields: Partial<Parameter>): void => set(parameters.with(index, { ...parameter, ...fields }));
        const label = `Parameter ${index + 1}`;
        return (
          <div key={index} class="fields">
            <Select
              label={label}
              blank="Choose a column"
              required
              options={usable}
              value={parameter.column}
              onValue={(column) => edit({ column })}
            />
            <Input
              label={`Name of ${label.toLowerCase()}`}
              placeholder="If the template names it"
              value={parameter.name}
              onValue={(name) => edit({ name })}
            />
          </div>
        );
      })}
      <div class="row">
        <button type="button" onClick={() => set([...parameters, { column: '', name: '' }])}>
          Add a parameter
        </button>
        {parameters.length > 0 && (
          <button type="button" class="quiet" onClick={() => set(parameters.slice(0, -1))}>
            Remove the last
          </button>
        )}
      </div>
    </>
  );
}
