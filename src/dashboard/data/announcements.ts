import { session } from './session.js';
import { Shared } from './shared.js';

/** What came of an action, as a sentence or a failure. It stays on show from page to page. */
export type Announcement = string | Error;

export const announcements = new Shared<Announcement[]>([]);
session.addEventListener('change', () => announcements.set([]));

/** A sentence replaces the one before it. A failure stays until it is dismissed. */
export function announce(next: Announcement): void {
  const failures = announcements.value.filter((each) => each instanceof Error && String(each) !== String(next));
  announcements.set([...failures, next]);
}

export function dismiss(announcement: Announcement): void {
  announcements.set(announcements.value.filter((each) => each !== announcement));
}
