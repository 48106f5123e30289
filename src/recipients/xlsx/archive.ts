import { crc32 } from 'node:zlib';
import { Parser } from 'htmlparser2';
import yauzl from 'yauzl';
import { FairlaneError } from '../../core/refusal.js';
import { badFile, figure, LIMITS, tooLarge } from '../limits.js';

export type Attributes = Record<string, string | undefined>;

/** Tags come without their namespace prefix. */
export interface XmlVisitor {
  open?(tag: string, attributes: Attributes): void;
  text?(text: string): void;
  close?(tag: string): void;
}

export function damaged(): FairlaneError {
  return badFile('The xlsx file is cut short or damaged. Save it again, and upload the whole file.');
}

/** Small workbooks are spared the limits that follow a file's size. */
const SPARE_BYTES = 16 * 1024 ** 2;
const SPARE_TAGS = 1_000_000;
/** More than a value needs around it, even as rich text. */
const TAGS_PER_VALUE = 12;

function mostlyEmpty(): FairlaneError {
  return tooLarge('The workbook is nearly all empty or repeated cells. Copy the list to a new one, or save it as CSV.');
}

/** The zip file of XML parts that a workbook is. */
export class Archive {
  private readonly parts = new Map<string, yauzl.Entry>();

  /** Tags that hold nothing pack to almost nothing, yet take as long to read. An empty cell with a style takes 2 bytes. */
  private emptyTagsLeft: number;

  private constructor(private readonly zip: yauzl.ZipFile) {
    this.emptyTagsLeft = SPARE_TAGS + zip.fileSize;
  }

  static async open(path: string): Promise<Archive> {
    let archive: Archive | undefined;
    try {
      archive = new Archive(await yauzl.openPromise(path, { autoClose: false }));
      await archive.listParts();
      return archive;
    } catch (error) {
      archive?.close();
      throw error instanceof FairlaneError ? error : damaged();
    }
  }

  has(name: string): boolean {
    return this.parts.has(name.toLowerCase());
  }

  /** Visits a part whose contents will be kept in memory. */
  async visitIndex(name: string, visitor: XmlVisitor): Promise<void> {
    if (this.part(name).uncompressedSize > LIMITS.indexPartBytes) {
      throw tooLarge('The workbook has too many styles or names. Copy the list to a new workbook, or save it as CSV.');
    }
    await this.visit(name, visitor);
  }

  async visit(name: string, visitor: XmlVisitor): Promise<void> {
    for await (const _ of this.visitInSteps(name, visitor));
  }

  /** Pauses after each piece of the part, so that the caller can pass on what the visitor has gathered. */
  async *visitInSteps(name: string, visitor: XmlVisitor): AsyncGenerator<void, void> {
    let depth = 0;
    let charsSinceTag = 0;
    const parser = new Parser(
      {
        onopentag: (tag, attributes) => {
          if (++depth > LIMITS.xmlDepth) throw damaged();
          if (--this.emptyTagsLeft < 0) throw mostlyEmpty();
          charsSinceTag = 0;
          visitor.open?.(withoutPrefix(tag), attributes);
        },
        ontext: (text) => {
          if (text.charCodeAt(0) > 32) this.emptyTagsLeft += TAGS_PER_VALUE;
          visitor.text?.(text);
        },
        onclosetag(tag) {
          depth -= 1;
          visitor.close?.(withoutPrefix(tag));
        },
      },
      { xmlMode: true },
    );
    for await (const text of this.textOf(this.part(name))) {
      charsSinceTag += text.length;
      if (charsSinceTag > LIMITS.lineChars) throw damaged();
      parser.write(text);
      yield;
    }
    if (depth !== 0) throw damaged();
  }

  close(): void {
    this.zip.close();
  }

  private async listParts(): Promise<void> {
    if (this.zip.entryCount > LIMITS.workbookParts) {
      throw tooLarge(`The workbook has more than ${figure(LIMITS.workbookParts)} parts. Save the list as CSV.`);
    }
    // The stated sizes can be trusted: yauzl stops a part that unpacks to more.
    let unpackedBytes = 0;
    for await (const entry of this.zip.eachEntry()) {
      this.parts.set(entry.fileName.toLowerCase(), entry);
      unpackedBytes += entry.uncompressedSize;
    }
    if (unpackedBytes > LIMITS.unpackedBytes) {
      throw tooLarge(
        `The workbook unpacks to more than ${LIMITS.unpackedBytes / 1024 ** 3} GiB. Save the list as CSV.`,
      );
    }
    if (unpackedBytes > SPARE_BYTES + LIMITS.unpackedRatio * this.zip.fileSize) throw mostlyEmpty();
  }

  private part(name: string): yauzl.Entry {
    const entry = this.parts.get(name.toLowerCase());
    if (!entry) throw damaged();
    return entry;
  }

  private async *textOf(entry: yauzl.Entry): AsyncGenerator<string, void> {
    const decoder = new TextDecoder('utf-8', { fatal: true });
    let checksum = 0;
    try {
      for await (const bytes of await this.zip.openReadStreamPromise(entry)) {
        checksum = crc32(bytes, checksum);
        yield decoder.decode(bytes, { stream: true });
      }
    } catch {
      throw damaged();
    }
    // yauzl leaves this check to its caller, and one changed digit is someone else's number.
    if (checksum !== entry.crc32) throw damaged();
  }
}

function withoutPrefix(name: string): string {
  return name.slice(name.indexOf(':') + 1);
}
