import type { Campaign } from '../../core/campaign.js';
import { checkDeadline } from '../../core/campaign-states.js';
import { sum } from '../../core/collections.js';
import type { Template } from '../../core/provider-facts.js';
import { FairlaneError, type Issue } from '../../core/refusal.js';
import { windowOpensAtMs } from '../../core/send-window.js';
import { isoTime } from '../../core/time.js';
import type { Category } from '../../core/words.js';
import { figure } from '../../recipients/limits.js';
import { asObject } from '../../schema/json.js';
import type { Engine } from '../../service/engine.js';
import type { Service } from '../../service/service.js';
import { templateOf } from '../../whatsapp/content.js';
import { campaignRef } from '../messages/refs.js';
import type { Caller } from '../tenants/caller.js';
import { forecastOf, holdOn, isUnderPause, rowsByZoneOf, type Waiting } from './forecast.js';
import { obstaclesTo, templatesFor } from './preflight.js';
import type { CampaignSnapshot, Counted } from './queries/read.js';
import type { Omission, ReviewPlan, Screening } from './queries/review.js';
import { compareWithRecent } from './repeats.js';
import type { CampaignReview, Forecast } from './schemas.js';

const MAX_EXAMPLES = 100;
const ZONES_LOOKED_AT = 50;
/** A `sendAt` that passed less long ago is somebody's "now". */
const LONG_PAST_MS = 10 * 60_000;
/** The provider does not deliver marketing templates there. */
const NO_MARKETING_IN = 'US';

export async function reviewCampaign({ engine, store }: Service, caller: Caller, id: string): Promise<CampaignReview> {
  const ref = campaignRef(caller, id);
  const snapshot = await store.campaigns.get(ref);
  const stored = snapshot.campaigns[0] as Counted;
  const { campaign } = stored;
  if (campaign.importing)
    throw new FairlaneError('conflict', 'An upload is being read. Ask again once it has answered.');
  const review = await Review.of(engine, campaign, snapshot.nowMs);
  review.addExamples(await store.campaigns.firstLeftOut({ ...ref, limit: MAX_EXAMPLES }));
  for (let afterId: number | undefined = campaign.rowsAfterId; afterId !== undefined; ) {
    const page: Screening & { next: number | undefined } = await store.campaigns.screenPage({
      ...review.plan,
      afterId,
    });
    review.add(page);
    afterId = page.next;
  }
  const { repeats } = await compareWithRecent(store, stored);
  return { ...(await review.finish(snapshot, stored)), repeats };
}

/** Adds up what would become of a campaign's rows, stored or in a dry run. */
export class Review {
  private readonly skipped = { opted_out: 0, frequency_cap: 0 };
  private readonly examples = new Map<Omission['reason'], Omission[]>();
  private readonly reached: Screening['reached'] = {};

  private constructor(
    private readonly engine: Engine,
    private readonly templates: Template[] | undefined,
    readonly plan: ReviewPlan,
  ) {}

  static async of(engine: Engine, campaign: Campaign, nowMs: number): Promise<Review> {
    const { id, tenant, sendAtMs = 0 } = campaign;
    const templates = await templatesFor(engine, campaign);
    const plan = {
      id,
      tenant,
      category: categoryOf(usedBy(campaign, templates ?? [])),
      atMs: Math.max(nowMs, sendAtMs),
    };
    return new Review(engine, templates, plan);
  }

  add({ skipped, reached }: Screening): void {
    for (const { reason } of skipped) this.skipped[reason as keyof Review['skipped']] += 1;
    this.addExamples(skipped);
    for (const [country, { windowOpen, windowClosed }] of Object.entries(reached)) {
      const known = this.reached[country] ?? { windowOpen: 0, windowClosed: 0 };
      this.reached[country] = {
        windowOpen: known.windowOpen + windowOpen,
        windowClosed: known.windowClosed + windowClosed,
      };
    }
  }

  addExamples(omissions: Omission[]): void {
    for (const omission of omissions) {
      const listed = this.examples.get(omission.reason) ?? [];
      if (listed.length < MAX_EXAMPLES) this.examples.set(omission.reason, [...listed, omission]);
    }
  }

  async finish(snapshot: CampaignSnapshot, waiting: Waiting): Promise<CampaignReview> {
    const { campaign } = waiting;
    const recipients = this.count(({ windowOpen, windowClosed }) => windowOpen + windowClosed);
    // Those who are skipped take no time, and none of the day's limit.
    const sentShare = recipients / (recipients + this.skipped.opted_out + this.skipped.frequency_cap || 1);
    const counts = waiting.counts.map((count) => ({ ...count, n: count.n * sentShare })).filter(({ n }) => n > 0);
    const forecast = forecastOf(this.engine, snapshot, { campaign, counts });
    const opensAtMs = ([zone]: [string, number]): number =>
      campaign.sendWindow ? windowOpensAtMs(campaign.sendWindow, zone, this.plan.atMs) : this.plan.atMs;
    return {
      recipients,
      leftOut: { rejected: 0, duplicate: 0, ...campaign.leftOut, ...this.skipped },
      examples: [...this.examples.values()].flat().sort((a, b) => a.row - b.row),
      startsAt:
        recipients === 0 ? null : isoTime(Math.min(...rowsByZoneOf(waiting).slice(0, ZONES_LOOKED_AT).map(opensAtMs))),
      forecast,
      billed: this.billed(campaign),
      warnings: this.warnings(snapshot, campaign, forecast),
      obstacles: await this.obstacles(campaign, snapshot.nowMs),
      repeats: null,
    };
  }

  private count(amountOf: (people: Screening['reached'][string]) => number): number {
    return sum(Object.values(this.reached), amountOf);
  }

  /** Only templates are billed, and a utility one is free inside the 24-hour window. */
  private billed(campaign: Campaign): CampaignReview['billed'] {
    const { category = null } = this.plan;
    const byCountry: Record<string, number> = {};
    let total = 0;
    for (const [country, { windowOpen, windowClosed }] of isTemplate(campaign) ? Object.entries(this.reached) : []) {
      const people = category === 'utility' ? windowClosed : windowOpen + windowClosed;
      if (people === 0 || (category === 'marketing' && country === NO_MARKETING_IN)) continue;
      byCountry[country] = people;
      total += people;
    }
    return { category, total, byCountry };
  }

  private warnings(
    snapshot: CampaignSnapshot,
    campaign: Campaign,
    { willExpire }: Forecast,
  ): CampaignReview['warnings'] {
    const { state, sendAtMs = Infinity } = campaign;
    const outside = isTemplate(campaign) ? 0 : this.count(({ windowClosed }) => windowClosed);
    const inUs = this.plan.category === 'marketing' ? this.reached[NO_MARKETING_IN] : undefined;
    const hold = holdOn(this.engine, snapshot, campaign);
    const poor = usedBy(campaign, this.templates ?? []).find(
      ({ quality }) => quality === 'red' || quality === 'yellow',
    );
    const messages = {
      window_closed:
        outside > 0 &&
        `This is no template, so it reaches only people who wrote in the last 24 hours. It will fail for ${figure(outside)} of them.`,
      us_marketing:
        inUs &&
        `WhatsApp delivers no marketing to US numbers, and this list has ${figure(inUs.windowOpen + inUs.windowClosed)}.`,
      start_passed:
        state === 'draft' &&
        sendAtMs < snapshot.nowMs - LONG_PAST_MS &&
        'Its start time has passed, so it will not wait.',
      held: hold && `Sending is held (${hold.cause}). Nothing leaves until that is over.`,
      paused:
        isUnderPause(this.engine, campaign) &&
        'Sending is paused for this tenant or number. Nothing leaves until that pause ends.',
      will_expire: willExpire > 0 && `The deadline will pass before ${figure(willExpire)} of its rows can go.`,
      template_quality: poor && `The provider rates the quality of "${poor.name}" ${poor.quality}, and may pause it.`,
      template_unchecked: !this.templates && 'The provider has not listed its templates, so this one was not checked.',
    };
    return Object.entries(messages).flatMap(([code, message]) =>
      message ? { code: code as keyof typeof messages, message } : [],
    );
  }

  private async obstacles(campaign: Campaign, nowMs: number): Promise<Issue[]> {
    if (campaign.state !== 'draft') return [];
    try {
      checkDeadline(campaign, nowMs);
      return await obstaclesTo(this.engine, campaign);
    } catch (error) {
      if (!(error instanceof FairlaneError)) throw error;
      return error.issues.length > 0 ? error.issues : [{ path: '', message: error.message }];
    }
  }
}

function isTemplate({ content }: Campaign): boolean {
  return templateOf(asObject(content)) !== undefined;
}

/** Before any rows are known, all that the content could name. */
function usedBy({ templates: used }: Campaign, listed: Template[]): Template[] {
  return listed.filter(
    ({ name, language }) => !used || used.some((each) => each.name === name && each.language === language),
  );
}

/** Marketing if any is, since that is what most rules are for. */
function categoryOf(templates: Template[]): Category | undefined {
  return (templates.find(({ category }) => category === 'marketing') ?? templates[0])?.category ?? undefined;
}
