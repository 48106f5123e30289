/** An event as it is posted. */
export interface Rendered {
  position: number;
  id: string;
  body: string;
}

/** Many events, in a form that is copied between threads in a third of the time. */
export type RenderedColumns = [positions: number[], ids: string[], bodies: string[]];

export function toColumns(events: Rendered[]): RenderedColumns {
  return [events.map(({ position }) => position), events.map(({ id }) => id), events.map(({ body }) => body)];
}

export function fromColumns([positions, ids, bodies]: RenderedColumns): Rendered[] {
  return positions.map((position, index) => ({ position, id: ids[index] as string, body: bodies[index] as string }));
}
