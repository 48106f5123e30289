import { type Document, type ErrorCode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import { FairlaneError } from '../core/refusal.js';

const MAX_ALIASES = 10_000;
const MAX_NESTING = 32;

const CHECK_LAYOUT = 'is not valid YAML. Check the indentation, colons, commas and brackets here and just above.';
const QUOTE_IT = 'has a value that starts with a character that YAML reserves. Put the value in quotes.';

/** The parser's own messages quote the file, secrets included. */
const PROBLEM_OF_CODE: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'is indented with a tab. Indent with spaces.',
  BAD_INDENT: 'does not line up with the lines above, or follows an unclosed bracket. Check the indentation.',
  BAD_DQ_ESCAPE: 'has a backslash inside double quotes. Use single quotes, or double the backslash.',
  MISSING_CHAR: 'lacks a closing quote, a comma or a colon with a space after it, here or just above.',
  MULTIPLE_DOCS: 'starts a second document. Keep one configuration in a file.',
  BAD_SCALAR_START: QUOTE_IT,
  TAG_RESOLVE_FAILED: QUOTE_IT,
  RESOURCE_EXHAUSTION: `is nested too deeply. Keep to ${MAX_NESTING} levels.`,
};

interface Fault {
  offset: number;
  problem: string;
}

/**
 * Reads YAML, and so JSON. Every scalar but null stays text: guessing types would round a long id and
 * drop the leading zero of a key.
 */
export function parseYaml(text: string, fileName: string): unknown {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    schema: 'failsafe',
    customTags: ['null'],
    merge: true,
    // The parser's own check takes quadratic time.
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
    lineCounter,
  });
  const fault = syntaxFault(document) ?? structureFault(document);
  if (fault) {
    const { line, col } = lineCounter.linePos(fault.offset);
    throw new FairlaneError('invalid_config', `${fileName}, line ${line}, column ${col} ${fault.problem}`);
  }
  try {
    return document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch {
    throw new FairlaneError(
      'invalid_config',
      `${fileName} has aliases that cannot be expanded. Merge only objects with <<, and keep to ${MAX_ALIASES} uses.`,
    );
  }
}

function syntaxFault({ errors, warnings }: Document): Fault | undefined {
  // The parser only warns of `token: !abc`, and drops the value.
  const error = errors[0] ?? warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  return error && { offset: error.pos[0], problem: PROBLEM_OF_CODE[error.code] ?? CHECK_LAYOUT };
}

function structureFault(document: Document): Fault | undefined {
  const anchors = new Set<string>();
  const keysOfMap = new Map<unknown, Set<unknown>>();
  let aliases = 0;
  let fault: Fault | undefined;
  const stopAt = (node: { range?: number[] | null }, problem: string): symbol => {
    fault = { offset: node.range?.[0] ?? 0, problem };
    return visit.BREAK;
  };
  visit(document, {
    Alias(_, alias) {
      if (!anchors.has(alias.source))
        return stopAt(alias, 'has an alias with no anchor above it. Quote a value that starts with *.');
      return ++aliases > MAX_ALIASES
        ? stopAt(alias, `is past the limit of ${MAX_ALIASES} aliases. Write the values out.`)
        : undefined;
    },
    Value(_, node, ancestors) {
      if (node.anchor) anchors.add(node.anchor);
      // A level of an object is two ancestors: the map and the pair.
      return ancestors.length > 2 * MAX_NESTING ? stopAt(node, `${PROBLEM_OF_CODE.RESOURCE_EXHAUSTION}`) : undefined;
    },
    Pair(_, { key }, ancestors) {
      if (!isScalar(key)) return undefined;
      const keys = keysOfMap.get(ancestors.at(-1)) ?? new Set();
      if (keys.has(key.value)) return stopAt(key, 'repeats a key of the same object. Keep one of the two.');
      keysOfMap.set(ancestors.at(-1), keys.add(key.value));
      return undefined;
    },
  });
  return fault;
}
