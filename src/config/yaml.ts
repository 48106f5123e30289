import { Composer, type CST, type Document, type ErrorCode, isScalar, Lexer, LineCounter, Parser, visit } from 'yaml';
import { FairlaneError } from '../core/refusal.js';

const MAX_ALIASES = 10_000;
const MAX_NESTING = 32;

const OPTIONS = {
  // Every scalar but null stays text: guessing types would round a long id and drop the leading zero of a key.
  schema: 'failsafe',
  customTags: ['null' as const],
  merge: true,
  // The parser's own check takes quadratic time.
  uniqueKeys: false,
  logLevel: 'error' as const,
};

const CHECK_LAYOUT = 'is not valid YAML or JSON. Check the spaces, colons, commas and brackets here and just above.';
const QUOTE_IT = 'has a value that starts with a character that YAML reserves. Put the value in quotes.';

/** The parser's own messages quote the file, secrets included. */
const PROBLEM_OF_CODE: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'is indented with a tab. Indent with spaces.',
  BAD_INDENT: 'does not line up with the lines above, or follows an unclosed bracket. Check the indentation.',
  BAD_DQ_ESCAPE: 'has a backslash inside double quotes. Use single quotes, or double the backslash.',
  MISSING_CHAR: 'lacks a closing quote, a comma or a colon with a space after it, here or just above.',
  BAD_SCALAR_START: QUOTE_IT,
  TAG_RESOLVE_FAILED: QUOTE_IT,
};

type RefuseAt = (offset: number | undefined, problem: string) => never;

/** Reads YAML, and so JSON, into objects, lists, text and null. */
export function parseYaml(text: string, fileName: string): unknown {
  const lines = new LineCounter();
  const refuseAt: RefuseAt = (offset, problem) => {
    const { line, col } = lines.linePos(offset ?? 0);
    throw new FairlaneError('invalid_config', `${fileName}, line ${line}, column ${col} ${problem}`);
  };
  const [document, second] = new Composer(OPTIONS).compose(tokensOf(text, lines, refuseAt));
  if (document === undefined) return null;
  checkSyntax(document, refuseAt);
  if (second) refuseAt(second.range[0], 'starts a second document. Keep one configuration in a file.');
  checkKeysAndAliases(document, refuseAt);
  try {
    return document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch {
    const fix = `Merge only objects with <<, and keep to ${MAX_ALIASES} uses.`;
    throw new FairlaneError('invalid_config', `${fileName} has aliases that cannot be expanded. ${fix}`);
  }
}

/** Drives the parser by hand, to stop at the first level that is too deep. */
function* tokensOf(text: string, lines: LineCounter, refuseAt: RefuseAt): Iterable<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text.replace(/\r\n?/g, '\n'))) {
    yield* parser.next(lexeme);
    // The stack also holds the document and the current scalar.
    if (parser.stack.length > MAX_NESTING + 2)
      refuseAt(parser.offset, `is nested too deeply. Keep to ${MAX_NESTING} levels.`);
  }
  yield* parser.end();
}

function checkSyntax({ errors, warnings }: Document, refuseAt: RefuseAt): void {
  // The parser only warns of `token: !abc`, and drops the value.
  const error = errors[0] ?? warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (error) refuseAt(error.pos[0], PROBLEM_OF_CODE[error.code] ?? CHECK_LAYOUT);
}

function checkKeysAndAliases(document: Document, refuseAt: RefuseAt): void {
  const anchors = new Set<string>();
  const keysOfMap = new Map<unknown, Set<unknown>>();
  let aliases = 0;
  visit(document, {
    Value(_, { anchor }) {
      if (anchor) anchors.add(anchor);
    },
    Alias(_, { source, range }) {
      if (!anchors.has(source))
        refuseAt(range?.[0], 'has an alias with no anchor above it. Quote a value that starts with *.');
      if (++aliases > MAX_ALIASES)
        refuseAt(range?.[0], `is past the limit of ${MAX_ALIASES} aliases. Write the values out.`);
    },
    Pair(_, { key }, ancestors) {
      if (!isScalar(key)) return;
      const keys = keysOfMap.get(ancestors.at(-1)) ?? new Set();
      if (keys.has(key.value)) refuseAt(key.range?.[0], 'repeats a key of the same object. Keep one of the two.');
      keysOfMap.set(ancestors.at(-1), keys.add(key.value));
    },
  });
}
