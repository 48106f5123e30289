import type { ComponentChildren, VNode } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import type { Resource } from '../data/resource.js';
import { moment } from '../words/format.js';
import type { Tone } from '../words/names.js';
import { plain, sentencesOf } from '../words/plain.js';
import { Icon, type IconName } from './icon.js';

interface Words {
  title: string;
  children?: ComponentChildren;
}

export function Notice({ tone, title, children, action }: Words & { tone: Tone; action?: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon name={tone === 'good' ? 'check' : 'warning'} />
      <div class="words">
        <strong>{title}</strong>
        {children && <div>{children}</div>}
      </div>
      {action}
    </div>
  );
}

export function Failure({ error, action }: { error: Error | undefined; action?: ComponentChildren }): VNode | null {
  if (!error) return null;
  const [first = '', ...rest] = sentencesOf(error);
  return (
    <Notice tone="bad" title={first} action={action}>
      {rest.length > 0 && rest.map((sentence) => <p key={sentence}>{sentence}</p>)}
    </Notice>
  );
}

function TryAgain({ onClick }: { onClick(): void }): VNode {
  return (
    <button type="button" onClick={onClick}>
      Try again
    </button>
  );
}

/** Keeps a page that cannot be drawn from taking the navigation with it. */
export function Contained({ children }: { children: ComponentChildren }): ComponentChildren {
  const [error, retry] = useErrorBoundary((thrown) => reportError(thrown));
  return error ? (
    <Failure error={new Error(`This page could not be shown: ${error}`)} action={<TryAgain onClick={retry} />} />
  ) : (
    children
  );
}

export function Empty({ icon, title, children }: Words & { icon: IconName }): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      <p class="muted">{children}</p>
    </div>
  );
}

/** Shows a resource once it has come. While a newer answer is overdue, it is greyed and marked as last known. */
export function Loaded<Data>({
  from: { data, error, isStale, readAtMs, reload },
  children,
}: {
  from: Resource<Data>;
  children(data: Data): ComponentChildren;
}): VNode {
  return (
    <>
      {error?.isRefusal && <Failure error={error} />}
      {error && !error.isRefusal && (
        <div class="unanswered">
          <Notice tone="bad" title={plain(error.message)} action={<TryAgain onClick={reload} />}>
            {readAtMs && `This is the last known state, from ${moment(readAtMs)}. It will update by itself.`}
          </Notice>
        </div>
      )}
      {data !== undefined && <div class={isStale ? 'loaded stale' : 'loaded'}>{children(data)}</div>}
      {data === undefined && !error && <div class="loading" role="status" aria-label="Loading" />}
    </>
  );
}
