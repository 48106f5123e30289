import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { CampaignChanges, CampaignView } from '../../features/campaigns/schemas.js';
import { useAction } from '../data/action.js';
import { ActionButton, Form, Input, UnlessReadOnly } from '../ui/form.js';
import { Card, Facts } from '../ui/layout.js';
import { moment } from '../words/format.js';
import { update } from './data.js';
import { binder, FormFailure } from './form.js';

type Fields = Record<'sendAt' | 'expiresAt' | 'from' | 'to' | 'timeZone' | 'rate', string>;

interface ScheduleProps {
  campaign: CampaignView;
  isLocked: boolean;
  /** Told whether the form is open, and so may differ from what is stored. */
  onEditing?(isEditing: boolean): void;
}

/** As a `datetime-local` input writes it. */
function localTime(time: string | null): string {
  if (!time) return '';
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

const instant = (local: string): string | null => (local ? new Date(local).toISOString() : null);

function fieldsOf({ sendAt, expiresAt, sendWindow, rate }: CampaignView): Fields {
  const { from = '', to = '', timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone } = sendWindow ?? {};
  return { sendAt: localTime(sendAt), expiresAt: localTime(expiresAt), from, to, timeZone, rate: String(rate ?? '') };
}

/** Only what was edited: the inputs drop seconds, and a deadline that has passed would be refused. */
function changesOf(typed: Fields, opened: Fields, timeZoneColumn: string | undefined): CampaignChanges {
  const edited = (...names: (keyof Fields)[]): boolean => names.some((name) => typed[name] !== opened[name]);
  const { from, to, timeZone } = typed;
  const zone = timeZoneColumn ? { timeZoneColumn } : { timeZone };
  return {
    ...(edited('sendAt') && { sendAt: instant(typed.sendAt) }),
    ...(edited('expiresAt') && { expiresAt: instant(typed.expiresAt) }),
    ...(edited('from', 'to', 'timeZone') && { sendWindow: from ? { from, to, ...zone } : null }),
    ...(edited('rate') && { rate: typed.rate ? Number(typed.rate) : null }),
  };
}

export function Schedule({ campaign, isLocked, onEditing }: ScheduleProps): VNode {
  const [isEditing, setEditing] = useState(false);
  useEffect(() => onEditing?.(isEditing), [isEditing]);
  const { sendAt, expiresAt, sendWindow, rate } = campaign;
  const zone = sendWindow?.timeZoneColumn ? 'each recipient’s time' : sendWindow?.timeZone;
  const change = !isLocked && !isEditing && (
    <button type="button" onClick={() => setEditing(true)}>
      Change
    </button>
  );
  return (
    <Card title="Timing and rate" actions={<UnlessReadOnly>{change}</UnlessReadOnly>}>
      {isEditing && !isLocked ? (
        <ScheduleForm campaign={campaign} close={() => setEditing(false)} />
      ) : (
        <Facts
          of={{
            'Not before': sendAt ? moment(sendAt) : 'No wait',
            Hours: sendWindow ? `${sendWindow.from} to ${sendWindow.to}, ${zone}` : 'Day and night',
            Rate: rate ? `At most ${rate} a second` : 'As fast as allowed',
            Deadline: expiresAt && moment(expiresAt),
          }}
        />
      )}
    </Card>
  );
}

function ScheduleForm({ campaign, close }: { campaign: CampaignView; close(): void }): VNode {
  const action = useAction();
  const [opened] = useState(fieldsOf(campaign));
  const [typed, setTyped] = useState(opened);
  const bind = binder(typed, (fields) => setTyped((last) => ({ ...last, ...fields })));
  const zoneColumn = campaign.sendWindow?.timeZoneColumn;
  const save = (): Promise<void> => update(campaign, changesOf(typed, opened, zoneColumn)).then(close);
  return (
    <Form class="stack" onSubmit={() => action.run(save)}>
      <div class="fields">
        <Input label="Not before" hint="In your own time zone" type="datetime-local" {...bind('sendAt')} />
        <Input label="Deadline" hint="What is unsent by then is skipped" type="datetime-local" {...bind('expiresAt')} />
        <Input label="Each day from" type="time" required={typed.to !== ''} {...bind('from')} />
        <Input label="Until" type="time" required={typed.from !== ''} {...bind('to')} />
        {!zoneColumn && <Input label="Time zone" hint="Of those hours" required {...bind('timeZone')} />}
        <Input
          label="Messages a second"
          hint="So that answers do not flood in"
          placeholder="As fast as allowed"
          type="number"
          min={0.001}
          step="any"
          {...bind('rate')}
        />
      </div>
      <FormFailure error={action.error} />
      <div class="row">
        <ActionButton action={action} look="primary">
          Save
        </ActionButton>
        <button type="button" class="quiet" onClick={close}>
          Close
        </button>
      </div>
    </Form>
  );
}
