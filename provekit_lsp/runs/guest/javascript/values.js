// Describes and copies values without running any of the project's code.

const MOST_SHOWN = 400;
const MOST_DEPTH = 8;
const MOST_TEXT = 2000;

/** The state of each stand-in for what comes from outside the project. */
const outside = new WeakMap();

/** An object's own data properties. */
function fieldsOf(value) {
  return Object.keys(value)
    .map((name) => [name, Object.getOwnPropertyDescriptor(value, name)])
    .filter(([, property]) => "value" in property)
    .map(([name, property]) => [name, property.value]);
}

function digestOf(text) {
  let digest = 0;
  const stride = 1 + (text.length >> 12);
  for (let at = 0; at < text.length; at += stride) digest = (digest * 31 + text.charCodeAt(at)) | 0;
  return digest;
}

/** A template and its numbers, as the host's `Snapshot` holds them. */
function snapshot(root) {
  const numbers = [];
  const open = new Set();
  let left = MOST_SHOWN;

  function joined(items, showItem) {
    const parts = [];
    for (let index = 0; index < items.length; index++) {
      if (left < 0) return `${parts.join(", ")}, ... ${items.length - index} more`;
      parts.push(showItem(items[index]));
    }
    return parts.join(", ");
  }

  function compound(value) {
    if (Array.isArray(value) || ArrayBuffer.isView(value)) return `[${joined(value, show)}]`;
    if (value instanceof Map) return `new Map([${joined([...value], show)}])`;
    if (value instanceof Set) return `new Set([${joined([...value], show)}])`;
    if (value instanceof Date) return `new Date(${show(value.getTime())})`;
    if (value instanceof RegExp) return String(value);
    if (value instanceof URL || value instanceof URLSearchParams)
      return `new ${value.constructor.name}(${show(String(value))})`;
    if (value instanceof Error) return `${value.name}(${show(value.message)})`;
    const name = Object.getPrototypeOf(value)?.constructor?.name;
    const fields = fieldsOf(value).sort(([a], [b]) => (a < b ? -1 : 1));
    const spelt = (key) => (/^[\w$]+$/.test(key) ? key : JSON.stringify(key));
    const inside = joined(fields, ([key, field]) => `${spelt(key)}: ${show(field)}`);
    return `${name && name !== "Object" ? `${name} ` : ""}{${inside && ` ${inside} `}}`;
  }

  function show(value) {
    left--;
    if (typeof value === "number") return numbers.push(String(value)) && "\0";
    if (typeof value === "string") {
      const rest = value.length > MOST_TEXT ? `... <${value.length}, ${digestOf(value)}>` : "";
      return JSON.stringify(value.slice(0, MOST_TEXT)) + rest;
    }
    if (typeof value === "bigint") return `${value}n`;
    if (Object(value) !== value) return String(value);
    if (typeof value === "function") return outside.has(value) ? "..." : "<function>";
    if (left < 0 || open.size > MOST_DEPTH || open.has(value)) return "...";
    open.add(value);
    const text = compound(value);
    open.delete(value);
    return text;
  }

  return [show(root), numbers];
}

function brief(value) {
  const [template, numbers] = snapshot(value);
  const text = template.replace(/\0/g, () => numbers.shift());
  return text.length <= 80 ? text : `${text.slice(0, 77)}...`;
}

function deepCopy(value, copies = new Map()) {
  if (typeof value !== "object" || value === null || value instanceof RegExp) return value;
  if (copies.has(value)) return copies.get(value);
  if (value instanceof Date) return new Date(value.getTime());
  if (ArrayBuffer.isView(value)) return value.slice();
  const copy = emptyLike(value);
  const inner = (each) => deepCopy(each, copies);
  copies.set(value, copy);
  if (value instanceof Map) value.forEach((item, key) => copy.set(key, inner(item)));
  if (value instanceof Set) value.forEach((item) => copy.add(item));
  for (const [name, field] of fieldsOf(value)) copy[name] = inner(field);
  return copy;
}

function emptyLike(value) {
  if (Array.isArray(value)) return new Array(value.length);
  if (value instanceof Map) return new Map();
  return value instanceof Set ? new Set() : Object.create(Object.getPrototypeOf(value));
}
