import { styleText } from 'node:util';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan' | 'magenta';

/** Text with a style. Styles are applied last, so all that is printed can be cleaned first. */
export interface Styled {
  text: string;
  style: Style | undefined;
}

export type Piece = string | Styled;
export type Line = Piece | Piece[];

/** Controls, line separators, and the marks that reorder what follows them. */
export const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

export function styled(style: Style | undefined, text: string): Styled {
  return { text, style };
}

export function textOf(piece: Piece): string {
  return (typeof piece === 'string' ? piece : piece.text).replace(UNPRINTABLE, ' ');
}

/** What a terminal may be given: no text of a user or the provider can move its cursor. */
export function render(line: Line, stream: NodeJS.WriteStream, maxColumns = Infinity): string {
  const colours = stream.isTTY && stream.hasColors();
  let room = maxColumns;
  const pieces = [line].flat().map((piece) => {
    const text = textOf(piece).slice(0, room);
    room -= text.length;
    return colours && typeof piece !== 'string' && piece.style ? styleText(piece.style, text) : text;
  });
  return pieces.join('').trimEnd();
}
