import type { VNode } from 'preact';
import type { CampaignView } from '../../features/campaigns/schemas.js';
import { Card } from '../ui/layout.js';
import { Bar, type Part } from '../ui/marks.js';
import { figure, percent } from '../words/format.js';

interface StepProps extends Part {
  /** What a full bar stands for. */
  rows: number;
  /** What the share is of. Without it, none is shown. */
  sent?: number;
  isButton?: boolean;
}

function Step({ rows, sent, isButton, ...part }: StepProps): VNode {
  return (
    <li>
      <span class={isButton ? 'button-title' : undefined}>{part.name}</span>
      <Bar parts={[part]} total={rows} format={figure} />
      <b>{figure(part.value)}</b>
      <small>{sent ? percent(part.value, sent) : ''}</small>
    </li>
  );
}

export function Funnel({ total, funnel, engagement }: CampaignView): VNode {
  const { rows, sent } = funnel;
  const ofSent = { rows, sent };
  return (
    <Card title="Funnel" note="Shares are of those sent. People who turn read receipts off never count as read.">
      <ol class="funnel">
        <Step name="Rows" value={rows} color="faint" rows={rows} />
        <Step name="Recipients" value={total} color="faint" rows={rows} />
        <Step name="Sent" value={sent} color="bulk" rows={rows} />
        <Step name="Delivered" value={funnel.delivered} color="bulk" {...ofSent} />
        <Step name="Read" value={funnel.read} color="bulk" {...ofSent} />
        <Step name="Replied" value={engagement.replied} color="interactive" {...ofSent} />
        <Step name="Tapped a button" value={engagement.clicked} color="interactive" {...ofSent} />
        {Object.entries(funnel.buttons).map(([title, people]) => (
          <Step key={title} name={title} value={people} color="interactive" isButton {...ofSent} />
        ))}
        <Step name="Opted out" value={engagement.optedOut} color="bad" {...ofSent} />
      </ol>
    </Card>
  );
}
