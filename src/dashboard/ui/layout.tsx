import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';

interface Titled {
  title: string;
  note?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

interface PageProps extends Titled {
  back?: string;
  /** Follows the title on the page, and stays out of the browser's history. */
  subject?: string;
}

export function Page({ title, subject, note, actions, back, children }: PageProps): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · fairlane`;
  }, [title]);
  // A link here loads no document, so this is how a keyboard and a screen reader arrive at the new page.
  useEffect(() => {
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  return (
    <>
      <header class="heading">
        <div>
          {back && (
            <a class="back" href={`#/${back}`}>
              ← All {back}
            </a>
          )}
          <h1 ref={heading} tabIndex={-1}>
            {subject ? `${title} ${subject}` : title}
          </h1>
          {note && <p class="muted">{note}</p>}
        </div>
        {actions}
      </header>
      {children}
    </>
  );
}

export function Card({ title, note, actions, children }: Titled): VNode {
  return (
    <section class="card" aria-label={title}>
      <header class="heading">
        <div>
          <h2>{title}</h2>
          {note && <p class="muted small">{note}</p>}
        </div>
        {actions}
      </header>
      {children}
    </section>
  );
}

/** Names with their values. Those with no value are left out. */
export function Facts({
  of,
  layout = 'rows',
}: {
  of: Record<string, ComponentChildren>;
  layout?: 'rows' | 'figures';
}): VNode {
  return (
    <dl class={`facts ${layout}`}>
      {Object.entries(of).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
