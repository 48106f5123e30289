import type { VNode } from 'preact';
import { announcements, dismiss } from '../data/announcements.js';
import { useShared } from '../data/shared.js';
import { Failure, Notice } from '../ui/states.js';

export function Announcements(): VNode {
  return (
    <section class="announcements stack tight" aria-label="Results">
      {useShared(announcements).map((each) => {
        const button = (
          <button type="button" class="quiet" onClick={() => dismiss(each)}>
            Dismiss
          </button>
        );
        return each instanceof Error ? (
          <Failure key={String(each)} error={each} action={button} />
        ) : (
          <Notice key={each} tone="good" title={each} action={button} />
        );
      })}
    </section>
  );
}
