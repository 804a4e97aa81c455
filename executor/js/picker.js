// The system's file picker, which the protocol cannot answer.

/** Returns the document, by which the executor finds the page's own world. */
export function ownDocument() {
  return document;
}

/** Returns a function for the page's own world. It turns the next use of the picker into one of a file field. */
export function pickerStandIn() {
  return `${standInForPicker}`;
}

function standInForPicker() {
  const real = Reflect.get(window, "showOpenFilePicker");
  if (!real) return;
  class Handle {
    kind = "file";
    #file;
    /** @param {File} file */
    constructor(file) {
      this.name = file.name;
      this.#file = file;
    }
    async getFile() {
      return this.#file;
    }
    /** @param {{mode?: string}} [access] */
    async queryPermission(access) {
      return access?.mode === "readwrite" ? "denied" : "granted";
    }
    /** @param {{mode?: string}} [access] */
    requestPermission(access) {
      return this.queryPermission(access);
    }
    /** @param {unknown} other */
    async isSameEntry(other) {
      return other === this;
    }
  }
  Reflect.set(window, "showOpenFilePicker", ({ multiple = false } = {}) => {
    Reflect.set(window, "showOpenFilePicker", real);
    const field = Object.assign(document.createElement("input"), { type: "file", multiple });
    return new Promise((resolve) => {
      field.onchange = () => resolve(Array.from(field.files ?? [], (file) => new Handle(file)));
      field.click();
    });
  });
}
