import type { VNode } from 'preact';
import type { CampaignReview, CampaignView } from '../../features/campaigns/schemas.js';
import type { Action } from '../data/action.js';
import { Confirm } from '../ui/confirm.js';
import { ActionButton, UnlessReadOnly } from '../ui/form.js';
import { Card, Facts } from '../ui/layout.js';
import { Loaded, Notice } from '../ui/states.js';
import { counted, countryName, figure, moment, sum } from '../words/format.js';
import { start, useReview } from './data.js';
import { FormFailure } from './form.js';
import { LeftOutRows, OMISSIONS } from './left-out.js';
import { storedPlan } from './new/plan.js';
import { inFormWords, limitOf } from './words.js';

interface ReviewProps {
  campaign: CampaignView;
  starting: Action;
  isRescheduling: boolean;
}

/** A start within this long is "at once". */
const SOON_MS = 60_000;

export function Review({ campaign, starting, isRescheduling }: ReviewProps): VNode {
  const resource = useReview(campaign.id);
  const begin = (allowRepeat: boolean): Promise<unknown> =>
    start(campaign, { allowRepeat }).catch((error) => {
      // What stood in its way, such as a like campaign that has started since, belongs in the review.
      if (error.isRefusal) resource.reload();
      throw error;
    });
  return (
    <Card title="Review">
      <Loaded from={resource}>
        {(review) => (
          <>
            <Outlook review={review} rate={campaign.rate} />
            <Warnings {...review} />
            <LeftOut {...review} />
            <ul class="points muted">
              {storedPlan(campaign.id)?.notes.map((note) => (
                <li key={note}>{note}</li>
              ))}
            </ul>
            <FormFailure error={starting.error} />
            {review.recipients > 0 && review.obstacles.length === 0 && (
              <UnlessReadOnly>
                <div>
                  {isRescheduling ? (
                    <p class="muted">Save or close “Timing and rate” before you start.</p>
                  ) : (
                    <StartButton review={review} action={starting} begin={begin} />
                  )}
                </div>
              </UnlessReadOnly>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Outlook({ review, rate }: { review: CampaignReview; rate: number | null }): VNode {
  const { recipients, startsAt, forecast, billed } = review;
  const limit = limitOf(forecast, rate);
  const countries = Object.entries(billed.byCountry)
    .sort(([, a], [, b]) => b - a)
    .map(([code, count]) => `${countryName(code) ?? code} ${figure(count)}`);
  return (
    <>
      <p class="headline">
        {figure(recipients)} <small>will be sent this message</small>
      </p>
      <Facts
        of={{
          Starts: startsAt && (Date.parse(startsAt) < Date.now() + SOON_MS ? 'At once' : moment(startsAt)),
          Ends: forecast.finishesAt && `About ${moment(forecast.finishesAt)}${limit ? `, limited by ${limit}` : ''}`,
          Billed: (
            <>
              Up to {counted(billed.total, `${billed.category ?? ''} message`.trim())}
              <div class="muted">{countries.join(' · ')}</div>
            </>
          ),
        }}
      />
    </>
  );
}

function Warnings({ recipients, obstacles, warnings, repeats }: CampaignReview): VNode {
  return (
    <>
      {recipients === 0 && <Notice tone="bad" title="Nobody would get it. See why below, then edit the draft." />}
      {obstacles.map(({ path, message }) => (
        <Notice key={message} tone="bad" title={inFormWords(`${path} ${message}`.trim())} />
      ))}
      {repeats && (
        <Notice tone="bad" title="Most of these people would get this message twice.">
          <a href={`#/campaigns/${repeats.id}`}>{repeats.name}</a> has the same message for over half of them, within 12
          hours.
        </Notice>
      )}
      {warnings.map(({ code, message }) => (
        <Notice key={code} tone="warn" title={message} />
      ))}
    </>
  );
}

function LeftOut({ leftOut, examples }: CampaignReview): VNode | null {
  const total = sum(Object.values(leftOut));
  if (total === 0) return null;
  const figures = Object.entries(OMISSIONS).map(([reason, name]) => {
    const count = leftOut[reason as keyof typeof leftOut];
    return [name, count > 0 && figure(count)];
  });
  return (
    <>
      <h2>{counted(total, 'row')} will be left out</h2>
      <Facts layout="figures" of={Object.fromEntries(figures)} />
      <LeftOutRows examples={examples} total={total} />
    </>
  );
}

interface StartProps {
  review: CampaignReview;
  action: Action;
  begin(allowRepeat: boolean): Promise<unknown>;
}

function StartButton({ review: { recipients, repeats }, action, begin }: StartProps): VNode {
  if (repeats && !action.busy) {
    return (
      <Confirm
        label="Start anyway"
        question="Send the same message twice?"
        answer="Send it again"
        onConfirm={() => action.run(() => begin(true))}
      >
        Over half of these people have it already, or will have it, from {repeats.name}.
      </Confirm>
    );
  }
  return (
    <ActionButton action={action} look="primary" does={() => begin(false)}>
      {action.busy ? 'Starting…' : `Start sending to ${counted(recipients, 'recipient')}`}
    </ActionButton>
  );
}
