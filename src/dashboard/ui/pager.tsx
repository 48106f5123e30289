import type { VNode } from 'preact';
import type { Address } from '../data/address.js';
import { withQuery } from '../data/api.js';

export function Pager({ address, next }: { address: Address; next: string | null }): VNode | null {
  const { section, query } = address;
  if (!query.cursor && !next) return null;
  const link = (cursor: string | undefined, text: string): VNode => (
    <a class="button" href={withQuery(`#/${section}`, { ...query, cursor })} onClick={() => scrollTo(0, 0)}>
      {text}
    </a>
  );
  return (
    <nav class="row" aria-label="Pages">
      {query.cursor && link(undefined, 'Newest')}
      {next && link(next, 'Older')}
    </nav>
  );
}
