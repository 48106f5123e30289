import type { VNode } from 'preact';
import { useAction } from '../../data/action.js';
import { post, withQuery } from '../../data/api.js';
import { Input, Select } from '../../ui/form.js';
import { FormFailure } from '../form.js';
import type { Parameter } from './parameters.js';
import type { Editor } from './plan.js';

interface ParameterProps extends Editor {
  parameter: Parameter;
  value: string;
  columns: string[];
}

/** A column, with what stands in for its empty cells, or the same value for everyone. */
export function ParameterFields({ plan, change, parameter, value, columns }: ParameterProps): VNode {
  const { key, label, hint, example, isAttachment } = parameter;
  // A name with a brace in it cannot be written as {{column}}.
  const usable = columns.filter((each) => !/[{}]/.test(each));
  const column = usable.find((each) => value === `{{${each}}}`);
  const setValue = (next: string): void => change({ values: { ...plan.values, [key]: next } });
  return (
    <fieldset class="plain" aria-label={label}>
      <div class="parameter">
        <Select
          label={label}
          hint={hint}
          blank="The same for everyone"
          options={usable}
          nameOf={(each) => `Column: ${each}`}
          value={column ?? ''}
          onValue={(chosen) => setValue(chosen && `{{${chosen}}}`)}
        />
        {/* Without keys, one element would serve as both, and keep a maxLength of 0. */}
        {column ? (
          <Input
            key="default"
            label="If the cell is empty"
            placeholder="Leave that person out"
            maxLength={200}
            value={plan.defaults[column] ?? ''}
            onValue={(text) => change({ defaults: { ...plan.defaults, [column]: text } })}
          />
        ) : (
          <Input
            key="fixed"
            label={isAttachment ? 'Link' : 'Text'}
            required
            pattern=".*\S.*"
            placeholder={isAttachment ? 'https://…' : example && `Such as ${example}`}
            value={value}
            onValue={setValue}
          />
        )}
        {isAttachment && !column && <Attach tenant={plan.tenant} onStored={setValue} />}
      </div>
    </fieldset>
  );
}

function Attach({ tenant, onStored }: { tenant: string; onStored(id: string): void }): VNode {
  const action = useAction();
  const store = async (file: File): Promise<void> =>
    onStored((await post<{ id: string }>(withQuery('v1/media', { tenant }), file)).id);
  return (
    <div class="attach stack tight">
      <label class="drop">
        <small>{action.busy ? 'Uploading…' : 'Or attach a file'}</small>
        <input
          type="file"
          onChange={({ currentTarget: { files } }) => files?.[0] && action.run(() => store(files[0] as File))}
        />
      </label>
      <FormFailure error={action.error} />
    </div>
  );
}
