import type { ComponentChildren, VNode } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { ApiError } from '../data/api.js';
import type { Resource } from '../data/resource.js';
import type { Tone } from '../words/names.js';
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

export function Failure({ error, retry }: { error: Error | undefined; retry?: () => void }): VNode | null {
  if (!error) return null;
  const issues =
    error instanceof ApiError ? error.issues.filter(({ message }) => !error.message.includes(message)) : [];
  const action = retry && (
    <button type="button" onClick={retry}>
      Try again
    </button>
  );
  return (
    <Notice tone="bad" title={error.message} action={action}>
      {issues.length > 0 && issues.map(({ path, message }) => <p key={path + message}>{`${path} ${message}`}</p>)}
    </Notice>
  );
}

/** Keeps a page that cannot be drawn from taking the navigation with it. */
export function Contained({ children }: { children: ComponentChildren }): ComponentChildren {
  const [error, retry] = useErrorBoundary((thrown) => reportError(thrown));
  return error ? <Failure error={new Error(`This page could not be shown: ${error}`)} retry={retry} /> : children;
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

/** Shows a resource once it has come, and its failure above whatever came before. */
export function Loaded<Data>({
  from,
  children,
}: {
  from: Resource<Data>;
  children(data: Data): ComponentChildren;
}): VNode {
  return (
    <>
      <Failure error={from.error} retry={from.error?.isRefusal ? undefined : from.reload} />
      {from.data !== undefined && children(from.data)}
      {from.data === undefined && !from.error && <div class="loading" role="status" aria-label="Loading" />}
    </>
  );
}
