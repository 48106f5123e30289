import type { ComponentChildren, VNode } from 'preact';
import type { AlertStatus, Status } from '../../monitor/schemas/status.js';
import { announce } from '../data/announcements.js';
import { post, withQuery } from '../data/api.js';
import { PauseButton, pausesOf, ResumeButton, type Scope } from '../pauses/buttons.js';
import { ActionButton } from '../ui/form.js';
import { counted, duration, figure } from '../words/format.js';
import type { Tone } from '../words/names.js';
import { plain } from '../words/plain.js';
import { reasonOf } from '../words/reasons.js';

/** Lower than the share that raises an alert, since a notice wakes nobody. */
export const NOTABLE_FAILURES = 0.25;
const REASONS_SHOWN = 3;
const NOTABLE_BACKLOG_MS = 60_000;

export interface Problem {
  /** The same while it lasts, so that its buttons keep their state and focus. */
  key: string;
  tone: Tone;
  title: string;
  advice?: ComponentChildren;
  since?: string;
  buttons?: ComponentChildren;
  /** Whose sending it bears on. Without it, nobody's. */
  scope?: Scope;
}

/** The gravest first. */
export function problemsIn(status: Status): Problem[] {
  const kinds = [damage, failures, holds, pauses, throttles, quality, lateness, unknown, backlogs, brokers, overrides];
  return kinds.flatMap((kind) => kind(status));
}

function SeeMessages({ state, tenant, number, lane }: Scope & { state: string }): VNode {
  return (
    <a class="button" href={withQuery('#/messages', { state, tenant, from: number, lane })}>
      See the {state}
    </a>
  );
}

function alertsOf({ alerts }: Status, kind: AlertStatus['kind']): AlertStatus[] {
  return alerts.filter((alert) => alert.kind === kind);
}

function damage(status: Status): Problem[] {
  return alertsOf(status, 'store_damaged').map(({ message, since }) => ({
    key: message,
    tone: 'bad',
    title: message,
    since,
  }));
}

function failures(status: Status): Problem[] {
  return status.numbers.flatMap(({ name: number, failures: { failed, total, share, reasons } }): Problem[] => {
    const tenants = alertsOf(status, 'failing').flatMap((alert) => (alert.number === number && alert.tenant) || []);
    if (tenants.length === 0 && share < NOTABLE_FAILURES) return [];
    const scope = { number, tenant: tenants.length === 1 ? tenants[0] : undefined };
    const worstHit = status.caller.admin && tenants.length > 0 && `Worst hit: ${tenants.join(', ')}.`;
    const advice = reasons.slice(0, REASONS_SHOWN).map(({ reason, count }) => (
      <p key={reason}>
        {reasonOf(reason).name} ({figure(count)}). {reasonOf(reason).fix}
      </p>
    ));
    const what = status.caller.admin && scope.tenant ? `${scope.tenant} on ${number}` : number;
    return [
      {
        key: `failures ${number}`,
        tone: 'bad',
        title: `${figure(failed)} of ${counted(total, 'message')} on ${number} failed in the last five minutes.`,
        advice: [advice, worstHit],
        scope,
        buttons: (
          <>
            <SeeMessages state="failed" {...scope} />
            <PauseButton {...scope} what={what} />
          </>
        ),
      },
    ];
  });
}

async function reloadSettings(): Promise<void> {
  const { needsRestart } = await post<{ needsRestart: string[] }>('v1/reload');
  const rest = needsRestart.length > 0 ? ` These change only at a restart: ${needsRestart.join(', ')}.` : '';
  announce(`The settings were read again.${rest}`);
}

function holds(status: Status): Problem[] {
  return status.holds.map(({ message, cause, since }, index) => ({
    key: `hold ${index}`,
    tone: 'bad',
    title: plain(message),
    advice: `${reasonOf(cause).fix ?? ''} The messages are kept, and go when the hold lifts.`,
    since,
    scope: {},
    buttons: status.caller.admin && cause === 'token_expired' && (
      <ActionButton does={reloadSettings}>Reload the settings</ActionButton>
    ),
  }));
}

function pauses(status: Status): Problem[] {
  return status.pauses.flatMap((pause): Problem[] => {
    const equal = pausesOf(status, pause);
    if (equal[0] !== pause) return [];
    const byAdmin = !status.caller.admin && equal.some(({ by }) => by === 'admin');
    const notes = equal.flatMap(({ note }) => (note ? `“${note}”` : []));
    const buttons = (
      <>
        <SeeMessages state="queued" {...pause} />
        <ResumeButton pauses={equal} />
      </>
    );
    const advice = [...notes, byAdmin ? 'Only the admin can end this pause.' : 'The messages are kept.'].join(' ');
    return [{ key: pause.id, tone: 'warn', title: pause.message, advice, since: pause.since, scope: pause, buttons }];
  });
}

function throttles({ numbers }: Status): Problem[] {
  return numbers
    .filter(({ limit, rate }) => limit < rate)
    .map(({ name, limit, rate }) => ({
      key: `throttle ${name}`,
      tone: 'warn',
      title: `The provider is throttling ${name} to ${figure(limit)} of its ${figure(rate)} messages a second.`,
      advice: 'Nothing is lost, and replies still go first. If it lasts, lower the number’s rate in the settings.',
      scope: { number: name },
      buttons: <PauseButton number={name} lane="bulk" what="its bulk" />,
    }));
}

function quality(status: Status): Problem[] {
  return alertsOf(status, 'quality').map(({ message, since, number }) => ({
    key: message,
    tone: 'warn',
    title: message,
    since,
    scope: { number },
    buttons: number && <PauseButton number={number} lane="bulk" what="its bulk" />,
  }));
}

function lateness(status: Status): Problem[] {
  return alertsOf(status, 'late').map((alert) => ({
    key: `late ${alert.tenant} ${alert.lane} ${alert.number}`,
    tone: 'warn',
    title: alert.message,
    since: alert.since,
    scope: alert,
    buttons: <SeeMessages state="queued" {...alert} />,
  }));
}

function unknown({ unknown: count }: Status): Problem[] {
  if (count === 0) return [];
  return [
    {
      key: 'unknown',
      tone: 'warn',
      title: `It is not known whether ${counted(count, 'message')} arrived.`,
      advice: 'The provider’s answer was lost. A status from it may still settle this. A retry may send one twice.',
      buttons: <SeeMessages state="unknown" />,
    },
  ];
}

function backlogs({ at, destinations }: Status): Problem[] {
  return destinations.flatMap(({ kind, name, host, backlog, oldestMs, lastError }): Problem[] => {
    const isFailing = lastError !== null && Date.parse(at) - Date.parse(lastError.at) <= oldestMs;
    if (backlog === 0 || (!isFailing && oldestMs < NOTABLE_BACKLOG_MS)) return [];
    const what = kind === 'events' ? 'events' : 'forwarded webhooks';
    const title = `The ${what} of ${name} are behind: ${figure(backlog)} waiting, the oldest for ${duration(oldestMs)}.`;
    const advice = host
      ? `Check the server at ${host} (${isFailing ? lastError.cause : 'it is slow'}). fairlane keeps trying.`
      : 'Give the tenant a URL for its events in the settings.';
    return [{ key: `${kind} ${name}`, tone: 'warn', title, advice }];
  });
}

function brokers({ queues }: Status): Problem[] {
  return queues
    .filter(({ connected }) => !connected)
    .map(({ name, broker }) => ({
      key: `${broker} ${name}`,
      tone: 'bad',
      title: `Nothing is being taken from the queue ${name}.`,
      advice: 'Check the broker, and its address in the settings. fairlane keeps trying to connect.',
    }));
}

function overrides({ numbers }: Status): Problem[] {
  return numbers
    .filter(({ provider }) => provider.callbackOverridden)
    .map(({ name }) => ({
      key: `override ${name}`,
      tone: 'warn',
      title: `A callback override sends the webhooks of ${name} somewhere else.`,
      advice: 'Unless they are passed on, fairlane sees no statuses or customers’ messages. Remove the override.',
    }));
}
