// zod's schemas, which say what data from outside can be.

const MOST_NESTING = 6;
const FORMATS = {
  email: "a@example.com",
  url: "https://example.com/a",
  uuid: "00000000-0000-4000-8000-000000000000",
  datetime: "2023-11-01T00:00:00Z",
  date: "2023-11-01",
};

/** A schema that takes a stand-in for data that it accepts. Anything else is left as it is. */
function parserOf(schema) {
  if (!run.standIns || outside.has(schema) || !(schema?._zod || schema?._def?.typeName)) return schema;
  const parse = (method) => (input, ...rest) => {
    if (!outside.has(input)) return schema[method](input, ...rest);
    const { name, reason } = outside.get(input);
    guess(reason);
    const sample = sampleOf(schema, name, 0);
    const { success, data } = schema.safeParse(sample);
    const accepted = success ? data : standIn(name, reason);
    const result = method.startsWith("safe") ? { success: true, data: accepted } : accepted;
    return method.endsWith("Async") ? Promise.resolve(result) : result;
  };
  return new Proxy({}, { get: (_, method) => parse(method) });
}

/** Version 4 keeps a definition in `_zod.def`, and version 3 in `_def`. */
function sampleOf(schema, name, depth) {
  const own = schema._zod?.def ?? schema._def;
  const kind = own.typeName?.slice(3).toLowerCase() ?? own.type;
  const inner = (part, path = name) => sampleOf(part, path, depth + 1);
  if (depth > 2 * MOST_NESTING) return undefined;
  switch (kind) {
    case "optional":
    case "default":
      return choose(name, ["...", "undefined"]) ? undefined : inner(own.innerType);
    case "nullable":
      return choose(name, ["...", "null"]) ? null : inner(own.innerType);
    case "object":
      return Object.fromEntries(
        Object.entries(schema.shape).map(([key, part]) => [key, inner(part, `${name}.${key}`)]),
      );
    case "array": {
      const isEmpty = schema.safeParse([]).success && choose(`${name}.length`, ["1", "0"]);
      return isEmpty ? [] : [inner(schema.element, `${name}[0]`)];
    }
    case "union":
    case "discriminatedunion":
      return inner(own.options[0]);
    case "enum":
    case "nativeenum":
    case "literal":
      return own.value ?? Object.values(own.entries ?? own.values)[0];
    default: {
      const wrapped = own.innerType ?? own.schema ?? own.in;
      if (wrapped) return inner(wrapped);
      const texts = [1, 2, 3, 8, 20].map((length) => "a".repeat(length));
      const plain = [...texts, ...Object.values(FORMATS), 1, 100, true, new Date(EPOCH), {}];
      return plain.find((each) => schema.safeParse(each).success);
    }
  }
}
