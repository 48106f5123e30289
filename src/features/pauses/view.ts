import { describePause, type Pause } from '../../core/pause.js';
import type { Settings } from '../../core/settings.js';
import { isoTime } from '../../core/time.js';
import { mayUse } from '../tenants/caller.js';
import type { PauseView } from './schemas.js';

/** A tenant sees the pauses that stop its messages, and the note only of those that name it. The admin sees all. */
export function pauseViews(pauses: readonly Pause[], settings: Settings, tenant: string | undefined): PauseView[] {
  return pauses.flatMap(({ sinceMs, ...pause }) => {
    const view = { ...pause, since: isoTime(sinceMs), message: `Sending is paused for ${describePause(pause)}.` };
    if (tenant === undefined || pause.tenant === tenant) return view;
    const number = settings.numbers.get(pause.number ?? '');
    const applies = pause.tenant === null && (pause.number === null || (number && mayUse(tenant, number)));
    return applies ? { ...view, note: null } : [];
  });
}
