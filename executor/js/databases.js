// IndexedDB, for remembered sessions. A database is kept whole or not at all,
// since a site would take a part of its data for all of it.

/** @typedef {[string, unknown]} Packed a value's type, and what JSON can hold of it */
/** @typedef {{name: string, keyPath: string | string[], unique: boolean, multiEntry: boolean}} KeptIndex */
/**
 * @typedef {{name: string, keyPath: string | string[] | null, autoIncrement: boolean, indexes: KeptIndex[],
 *   records: [Packed, Packed][]}} KeptStore
 */
/** @typedef {{name: string, version: number, stores: KeptStore[]}} KeptDatabase */

const mostRecords = 2000;
const mostDatabaseBytes = 1 << 20;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * Throws for what cannot be copied, such as a CryptoKey.
 * @param {unknown} value @param {number} depth @returns {Promise<Packed>}
 */
async function packValue(value, depth = 0) {
  if (depth > 32) throw new RangeError("a cycle");
  /** @param {Iterable<unknown>} items */
  const each = (items) => Promise.all(Array.from(items, (item) => packValue(item, depth + 1)));
  /** @param {ArrayBufferLike} buffer */
  const text = (buffer) => Array.from(new Uint8Array(buffer), (byte) => String.fromCharCode(byte)).join("");
  if (typeof value === "number" || typeof value === "bigint") return [typeof value, `${value}`];
  if (typeof value !== "object" || value === null) return [typeof value, value];
  if (value instanceof Date) return ["Date", value.getTime()];
  if (Array.isArray(value) || value instanceof Set || value instanceof Map)
    return [value.constructor.name, await each(value)];
  if (Object.getPrototypeOf(value) === Object.prototype) return ["Object", await each(Object.entries(value))];
  if (Number(Reflect.get(value, "size") ?? Reflect.get(value, "byteLength")) > mostDatabaseBytes)
    throw new RangeError("too large");
  if (value instanceof ArrayBuffer) return ["ArrayBuffer", btoa(text(value))];
  if (value instanceof Blob && !(value instanceof File))
    return ["Blob", [value.type, btoa(text(await value.arrayBuffer()))]];
  if (!ArrayBuffer.isView(value)) throw new TypeError("no copy");
  return [
    value.constructor.name,
    btoa(text(value.buffer.slice(value.byteOffset, value.byteOffset + value.byteLength))),
  ];
}

/** @param {Packed} packed @returns {unknown} */
function unpackValue([type, held]) {
  const items = () => /** @type {Packed[]} */ (held).map(unpackValue);
  const pairs = () => /** @type {[string, unknown][]} */ (items());
  /** @param {unknown} text */
  const bytes = (text) => Uint8Array.from(atob(`${text}`), (letter) => letter.charCodeAt(0)).buffer;
  switch (type) {
    case "undefined":
      return undefined;
    case "string":
    case "boolean":
    case "object":
      return held;
    case "number":
      return Number(held);
    case "bigint":
      return BigInt(`${held}`);
    case "Date":
      return new Date(Number(held));
    case "Array":
      return items();
    case "Set":
      return new Set(items());
    case "Map":
      return new Map(pairs());
    case "Object":
      return Object.fromEntries(pairs());
    case "ArrayBuffer":
      return bytes(held);
    case "Blob": {
      const [kind, text] = /** @type {[string, string]} */ (held);
      return new Blob([bytes(text)], { type: kind });
    }
  }
  return new (Reflect.get(globalThis, type))(bytes(held));
}

/** @param {IDBObjectStore} store @returns {Promise<KeptStore>} */
async function readStore(store) {
  const indexes = Array.from(store.indexNames, (name) => {
    const { keyPath, unique, multiEntry } = store.index(name);
    return { name, keyPath, unique, multiEntry };
  });
  const [keys, values] = await Promise.all([
    resultOf(store.getAllKeys(null, mostRecords + 1)),
    resultOf(store.getAll(null, mostRecords + 1)),
  ]);
  if (keys.length > mostRecords) throw new RangeError("too many records");
  const records = await Promise.all(keys.map((key, i) => Promise.all([packValue(key), packValue(values[i])])));
  return { name: store.name, keyPath: store.keyPath, autoIncrement: store.autoIncrement, indexes, records };
}

/** @param {string} name @returns {Promise<string>} a KeptDatabase as JSON */
async function readDatabase(name) {
  const opening = indexedDB.open(name);
  opening.onupgradeneeded = () => opening.transaction?.abort(); // it has just been deleted
  const database = await resultOf(opening);
  try {
    const names = [...database.objectStoreNames];
    const reading = database.transaction(names);
    const stores = await Promise.all(names.map((store) => readStore(reading.objectStore(store))));
    return JSON.stringify({ name, version: database.version, stores });
  } finally {
    database.close();
  }
}

/** Returns the origin's databases that can be kept, and that no writer holds up. */
export async function readDatabases() {
  /** @type {Promise<string>} */
  const late = new Promise((resolve) => AbortSignal.timeout(600).addEventListener("abort", () => resolve("")));
  const known = await indexedDB.databases().catch(() => []);
  const read = known.slice(0, 8).map(({ name = "" }) => Promise.race([readDatabase(name).catch(() => ""), late]));
  return (await Promise.all(read)).filter((json) => json && json.length <= mostDatabaseBytes);
}

/** Fills a database as it is made, so that the page's own request to open it waits behind this one. @param {string} json */
export function restoreDatabase(json) {
  const { name, version, stores } = /** @type {KeptDatabase} */ (JSON.parse(json));
  const opening = indexedDB.open(name, version);
  opening.onsuccess = () => opening.result.close();
  opening.onupgradeneeded = ({ oldVersion }) => {
    if (oldVersion) return opening.transaction?.abort();
    for (const { name, keyPath, autoIncrement, indexes, records } of stores) {
      const store = opening.result.createObjectStore(name, { keyPath, autoIncrement });
      for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
      for (const [key, value] of records)
        store.put(unpackValue(value), keyPath === null ? /** @type {IDBValidKey} */ (unpackValue(key)) : undefined);
    }
  };
}
