import type { ComponentChildren, VNode } from 'preact';

export interface Column<Row> {
  title: string;
  cell(row: Row): ComponentChildren;
  kind?: 'figure' | 'wide' | 'prose' | 'action';
}

interface TableProps<Row> {
  label: string;
  rows: Row[];
  /** `false` stands for a column that this reader has no use for. */
  columns: (Column<Row> | false)[];
  keyOf(row: Row): string | number;
}

/** On a phone each row becomes a block, with `data-title` naming its cells. */
export function Table<Row>({ label, rows, columns, keyOf }: TableProps<Row>): VNode {
  const shown = columns.filter((column) => column !== false);
  return (
    <div class="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {shown.map(({ title, kind }) => (
              <th key={title} class={kind} scope="col">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {shown.map(({ title, kind, cell }) => (
                <td key={title} class={kind} data-title={title}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** For live rows that have buttons. In the order of their load, they would trade places under the pointer. */
export function byName<Row extends { name: string }>(rows: Row[]): Row[] {
  return rows.toSorted((a, b) => a.name.localeCompare(b.name));
}
