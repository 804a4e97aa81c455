// The flat string of tokens that a capture is. decode.go reads it.

// The one control character that JSON carries unescaped.
const separator = "\x7f";
const longestTail = 4096;

export class Tape {
  /** @type {string[]} */
  #chunks = [];
  #tail = "";

  /** @param {number} room for the page's text */
  constructor(room) {
    this.room = room;
  }

  /** Writes a token that holds none of the page's text. @param {string} token */
  mark(token) {
    if (this.#tail.length < longestTail) {
      this.#tail += separator + token;
      return;
    }
    // Until it is joined, a string is kept as its pieces, which the collector must carry along.
    this.#chunks.push([this.#tail, token].join(separator));
    this.#tail = "";
  }

  /** @param {string} op @param {string} text */
  put(op, text) {
    this.room -= text.length;
    if (this.room >= 0) this.mark(op + (text.includes(separator) ? text.replaceAll(separator, "") : text));
  }

  /** Writes a text if there is any, and returns it. @param {string} text */
  putText(text) {
    if (text) this.put("T", text);
    return text;
  }

  /** Ties the last node to its marks in a scene. @param {number | undefined} subject */
  putSubject(subject) {
    if (subject) this.mark(`P${subject}`);
  }

  /** @param {DOMRect} box @param {"B" | "b"} of the open element, or the last text */
  putBox({ x, y, width, height }, of = "B") {
    this.mark(`${of}${[x + scrollX, y + scrollY, width, height].map(Math.round)}`);
  }

  /** Returns "" if the page was past a limit. */
  whole() {
    return this.room < 0 ? "" : [...this.#chunks, this.#tail].join("");
  }
}
