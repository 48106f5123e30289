import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { CampaignFile } from '../../../features/campaigns/schemas.js';
import type { Status } from '../../../monitor/schemas/status.js';
import { ApiError } from '../../data/api.js';
import { Form, Input, Select } from '../../ui/form.js';
import { Icon } from '../../ui/icon.js';
import { Card } from '../../ui/layout.js';
import { counted } from '../../words/format.js';
import { update } from '../data.js';
import { binder, FormFailure } from '../form.js';
import { putFile, readFile } from './draft.js';
import type { Editor } from './plan.js';

interface FileStepProps extends Editor {
  numbers: Status['caller']['numbers'];
  file: CampaignFile | undefined;
  onFile(file: CampaignFile | undefined): void;
}

interface Reading {
  /** Of the file that is being read. */
  name?: string;
  error?: Error;
}

const nameAfter = (fileName: string): string => fileName.replace(/(?<=.)\.\w+$/, '').slice(0, 200);

export function FileStep(props: FileStepProps): VNode {
  const { plan, change, draftId, file, onFile } = props;
  const [reading, setReading] = useState<Reading>({});
  const current = useRef<AbortController>(null);
  const bind = binder<'sheet' | 'encoding'>(plan, change);

  /** A new reading takes the place of one that is under way. */
  async function read(name: string, work: (signal: AbortSignal) => Promise<CampaignFile>): Promise<void> {
    current.current?.abort();
    current.current = new AbortController();
    const { signal } = current.current;
    onFile(undefined);
    change({ fileName: '' });
    setReading({ name });
    try {
      const found = await work(signal);
      if (signal.aborted) return;
      const { columns } = found;
      const ifThere = (column: string): string => (columns.includes(column) ? column : '');
      change({
        fileName: name,
        phoneColumn: ifThere(plan.phoneColumn) || (found.phoneColumn ?? ''),
        countryColumn: ifThere(plan.countryColumn),
        keep: plan.keep.filter(ifThere),
      });
      onFile(found);
      setReading({});
    } catch (error) {
      if (signal.aborted) return;
      // The server holds a file that it could not read, for a try with another sheet or encoding.
      if (error instanceof ApiError && error.code === 'invalid_file') change({ fileName: name });
      setReading({ error: error as Error });
    }
  }

  const readAgain = (): Promise<void> => read(plan.fileName, async (signal) => readFile(await draftId(), plan, signal));

  function choose(input: HTMLInputElement): void {
    const chosen = input.files?.[0];
    // Or choosing the same file again, once it is mended, would raise no event.
    input.value = '';
    if (!chosen) return;
    const hasOwnName = plan.name !== '' && plan.name !== nameAfter(reading.name ?? plan.fileName);
    const name = hasOwnName ? plan.name : nameAfter(chosen.name);
    change({ name });
    void read(chosen.name, async (signal) => {
      const id = await draftId();
      await update({ id }, { name });
      return putFile(id, plan, chosen, signal);
    });
  }

  useEffect(() => {
    if (plan.fileName) void readAgain();
    return () => current.current?.abort();
  }, []);

  const summary = file
    ? `${counted(file.columns.length, 'column')}. If you change the file, choose it again.`
    : 'CSV, Excel (xlsx) or JSON Lines, with a column of phone numbers';
  return (
    <Card title="1. Recipients">
      <Sender {...props} />
      <div class="drop">
        <Icon name="upload" />
        <b>{reading.name ?? (plan.fileName || 'Choose a file, or drop one here')}</b>
        <small role="status">{reading.name ? 'Reading…' : summary}</small>
        <input type="file" aria-label="File of recipients" onChange={(event) => choose(event.currentTarget)} />
      </div>
      <FormFailure error={reading.error} />
      {file && <Columns {...props} file={file} />}
      {plan.fileName && (
        <details open={reading.error !== undefined}>
          <summary>Another sheet or encoding</summary>
          <Form class="inline-form" onSubmit={readAgain}>
            <Input label="Sheet" placeholder="The first that fits" {...bind('sheet')} />
            <Input label="Encoding" placeholder="UTF-8" {...bind('encoding')} />
            <button type="submit">Read it again</button>
          </Form>
        </details>
      )}
    </Card>
  );
}

function Sender({ plan, change, numbers }: FileStepProps): VNode {
  const tenantsOf = (from: string): string[] => numbers.find(({ name }) => name === from)?.tenants ?? [];
  // A draft's tenant cannot change.
  const usable = numbers.filter(({ tenants }) => !plan.id || tenants.includes(plan.tenant));
  const tenants = tenantsOf(plan.from);
  const chooseNumber = (from: string): void =>
    change({ from, tenant: tenantsOf(from).includes(plan.tenant) ? plan.tenant : tenantsOf(from)[0] });
  return (
    <div class="fields">
      <Select label="Send from" options={usable.map(({ name }) => name)} value={plan.from} onValue={chooseNumber} />
      {tenants.length > 1 && (
        <Select
          label="As tenant"
          options={plan.id ? [plan.tenant] : tenants}
          value={plan.tenant}
          onValue={(tenant) => change({ tenant })}
        />
      )}
    </div>
  );
}

function Columns({ plan, change, file: { columns, rows } }: Editor & { file: CampaignFile }): VNode {
  const bind = binder<'phoneColumn' | 'country' | 'countryColumn'>(plan, change);
  const sample = rows[0]?.[columns.indexOf(plan.phoneColumn)];
  const setKept = (column: string, isKept: boolean): void =>
    change({ keep: isKept ? [...plan.keep, column] : plan.keep.filter((each) => each !== column) });
  // The API takes these as one list, with commas between them.
  const keepable = columns.filter((column) => !column.includes(',') && column !== plan.phoneColumn);
  return (
    <>
      <div class="fields">
        <Select
          label="Phone column"
          blank="Choose a column"
          hint={sample && `Such as ${sample}`}
          options={columns}
          {...bind('phoneColumn')}
        />
        <Input label="Country" hint="For numbers with no country code, such as GB" {...bind('country')} />
        <Select
          label="Country column"
          blank="Found by its name"
          hint="If each row has its own"
          options={columns}
          {...bind('countryColumn')}
        />
      </div>
      <fieldset class="plain">
        <legend>Keep for the report and follow-ups, besides the columns in the message</legend>
        {keepable.map((column) => (
          <label key={column} class="tick">
            <input
              type="checkbox"
              checked={plan.keep.includes(column)}
              onChange={(event) => setKept(column, event.currentTarget.checked)}
            />
            {column}
          </label>
        ))}
      </fieldset>
    </>
  );
}
