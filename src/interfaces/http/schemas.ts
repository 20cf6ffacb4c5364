import * as z from "zod";
import type { Schema } from "./endpoints.js";

export function ref(name: string): Schema {
  return { $ref: `#/components/schemas/${name}` };
}

/** An OpenAPI document's named schemas. Wherever one of them occurs in another schema, it is referred to. */
export class Components {
  readonly #named: Record<string, z.core.$ZodType>;
  readonly #io: "input" | "output";
  readonly #added: Record<string, Schema> = {};

  constructor(named: Record<string, z.core.$ZodType>, io: "input" | "output") {
    this.#named = named;
    this.#io = io;
  }

  of(schema: z.ZodType): Schema {
    const name = Object.keys(this.#named).find((each) => this.#named[each] === schema);
    return name ? ref(name) : (this.#convert({ ...this.#named, Wanted: schema }).Wanted as Schema);
  }

  /** Refers to `schema` by `name`, unless it has a name already. */
  name(name: string, schema: Schema): Schema {
    if (schema.$ref) return schema;
    this.#added[name] = schema;
    return ref(name);
  }

  schemas(): Record<string, Schema> {
    return { ...this.#convert(this.#named), ...this.#added };
  }

  #convert(named: Record<string, z.core.$ZodType>): Record<string, Schema> {
    const registry = z.registry<{ id: string }>();
    for (const [id, schema] of Object.entries(named)) registry.add(schema, { id });
    const { schemas } = z.toJSONSchema(registry, {
      io: this.#io,
      unrepresentable: "any",
      uri: (id) => ref(id).$ref as string,
      // Replies may gain fields, which a generated client must not refuse.
      override: ({ jsonSchema }) => {
        if (this.#io === "output" && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      },
    });
    return Object.fromEntries(Object.entries(schemas).map(([id, { $id, $schema, ...schema }]) => [id, schema]));
  }
}
