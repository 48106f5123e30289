import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { AUDIENCES } from '../../../core/campaign-audience.js';
import type { CampaignFile, CampaignView } from '../../../features/campaigns/schemas.js';
import type { Status } from '../../../monitor/schemas/status.js';
import { NoNumbers } from '../../numbers/table.js';
import { Card, Page } from '../../ui/layout.js';
import { Loaded } from '../../ui/states.js';
import { DeleteButton } from '../controls.js';
import { pendingStarts, useCampaign } from '../data.js';
import { AUDIENCE_WORDS } from '../words.js';
import { createDraft } from './draft.js';
import { FileStep } from './file-step.js';
import { MessageStep } from './message-step.js';
import { blankPlan, type Editor, forgetPlan, type Plan, planLike, storedPlan, storePlan } from './plan.js';

type Numbers = Status['caller']['numbers'];

/** The query names a `draft` to edit, or the `source` and `who` of a follow-up. */
export function NewCampaignPage({ query, caller }: { query: Record<string, string>; caller: Status['caller'] }): VNode {
  const { numbers } = caller;
  const { draft, source } = query;
  const who = AUDIENCES.find((each) => each === query.who);
  const [first] = numbers;

  function form(): VNode {
    if (!first) return <NoNumbers />;
    if (draft) return <DraftForm id={draft} numbers={numbers} />;
    if (source && who) return <FollowUpForm slot={`${source}.${who}`} followUp={{ source, who }} />;
    return <FileForm slot="new" initial={blankPlan(first.name, first.tenants[0] ?? '')} numbers={numbers} />;
  }

  return (
    <Page title="New campaign" back="campaigns" note="Nothing is sent until you have reviewed it and pressed Start.">
      {form()}
    </Page>
  );
}

/** Keeps the plan in the tab, and its draft's id in the address. */
function useEditor(slot: string, initial: Plan): Editor {
  const [plan, setPlan] = useState(() => storedPlan(slot) ?? initial);
  const latest = useRef(plan);
  const address = useRef(location.hash);

  function change(fields: Partial<Plan>): void {
    latest.current = { ...latest.current, ...fields };
    storePlan(latest.current.id ?? slot, latest.current);
    setPlan(latest.current);
  }

  async function draftId(): Promise<string> {
    if (latest.current.id) return latest.current.id;
    // The key is stored before it is used.
    change({});
    const id = await createDraft(latest.current);
    change({ id });
    forgetPlan(slot);
    if (location.hash === address.current) history.replaceState(history.state, '', `#/campaigns/new?draft=${id}`);
    return id;
  }

  return { plan, change, draftId };
}

function DraftForm({ id, numbers }: { id: string; numbers: Numbers }): VNode {
  const resource = useCampaign(id);
  const isLocked = pendingStarts.has(id) || (resource.data !== undefined && resource.data.state !== 'draft');
  useEffect(() => {
    if (isLocked) location.replace(`#/campaigns/${id}`);
  }, [isLocked]);
  const followUp = storedPlan(id)?.followUp;
  return (
    <Loaded from={resource}>
      {(draft) =>
        !isLocked &&
        (followUp ? (
          <FollowUpForm slot={id} followUp={followUp} />
        ) : (
          <FileForm slot={id} initial={{ ...planLike(draft), id }} numbers={numbers} />
        ))
      }
    </Loaded>
  );
}

function FileForm({ slot, initial, numbers }: { slot: string; initial: Plan; numbers: Numbers }): VNode {
  const editor = useEditor(slot, initial);
  const [file, setFile] = useState<CampaignFile | undefined>(undefined);
  const { id } = editor.plan;
  return (
    <>
      <FileStep {...editor} numbers={numbers} file={file} onFile={setFile} />
      {file && <MessageStep {...editor} file={file} />}
      {id && (
        <div class="row">
          <DeleteButton id={id} />
          <small>This draft stays in the list of campaigns until you start or delete it.</small>
        </div>
      )}
    </>
  );
}

interface FollowUpProps {
  slot: string;
  followUp: NonNullable<Plan['followUp']>;
}

function FollowUpForm(props: FollowUpProps): VNode {
  return (
    <Loaded from={useCampaign(props.followUp.source)}>
      {(source) => <FollowUpSteps {...props} source={source} />}
    </Loaded>
  );
}

function FollowUpSteps({ slot, followUp, source }: FollowUpProps & { source: CampaignView }): VNode {
  const editor = useEditor(slot, { ...planLike(source), name: `${source.name.slice(0, 180)}: follow-up`, followUp });
  return (
    <>
      <Card title="1. Recipients">
        <p>
          Those in <a href={`#/campaigns/${source.id}`}>{source.name}</a> who {AUDIENCE_WORDS[followUp.who]}, with the
          columns that it used or kept.
        </p>
      </Card>
      <MessageStep {...editor} file={{ columns: source.columns, phoneColumn: null, rows: [] }} />
    </>
  );
}
