// biome-ignore-all lint: these use JavaScript's odd corners on purpose
"use calotype";

// Ordinary JavaScript, which must give the same results with and without the transform.

export function coercions() {
  let [text, big, digits] = ["a", 1n, "5"];
  text += 1;
  big++;
  digits++;
  return [
    text,
    big,
    digits,
    "2" * "3",
    [] + {},
    null == undefined,
    -"4",
    typeof missing,
    typeof big,
    `${text}${big}`,
    "x" in { x: 1 },
    void 0,
    2 ** -1,
    (-2) ** 2,
  ];
}

export function evaluationOrder() {
  const log = [];
  const note = (value) => (log.push(value), value);
  const object = {
    get f() {
      note("get");
      return (v) => v;
    },
    get n() {
      return note(1);
    },
    set n(v) {
      note(`set ${v}`);
    },
  };
  object.f(note("argument"));
  object[note("n")] += note(2);
  object.n ||= note("never");
  let x = 1;
  x += x = 10;
  return [log, x, x++ + ++x];
}

export function optionalChains() {
  const object = {
    n: 1,
    f() {
      return this.n;
    },
    none: null,
  };
  let calls = 0;
  return [
    object.none?.a.b[calls++],
    object?.f(),
    object.f?.(),
    object.g?.(calls++),
    (object?.f)(),
    delete object.none?.x,
    delete object?.n,
    object,
    calls,
  ].map((each) => (typeof each === "object" ? Object.keys(each) : each));
}

export function classes() {
  class Base {
    static count = 0;
    static {
      var start = 5;
      if (start) Base.count = start;
    }
    #hidden = 1;
    arrow = () => this.#hidden;
    constructor(n) {
      if (n < 0) return;
      this.n = n;
      Base.count++;
    }
    bump() {
      return this.#hidden++ + this.#twice();
    }
    #twice() {
      return this.#hidden * 2;
    }
    static has(o) {
      return #hidden in o;
    }
    *[Symbol.iterator]() {
      yield this.n;
    }
  }
  class Derived extends Base {
    constructor(n) {
      if (n > 1) super(n * 2);
      else super(n);
      this.kind = new.target.name;
    }
    bump() {
      super.extra = 4;
      return super.bump() + 100;
    }
  }
  function Old(n) {
    this.n = n;
  }
  const made = new Derived(2);
  return [
    made.bump(),
    made.arrow(),
    made.arrow.name,
    made.kind,
    made.extra,
    [...made],
    Base.count,
    Base.has(made),
    made instanceof Base,
    new Old(3).n,
    Object.keys(made),
  ];
}

export function hoisting() {
  const seen = [early(), typeof later, value];
  function early() {
    return 1;
  }
  for (var index = 0, later = () => 2; index < 2; index++) {
    var value = index;
  }
  for (var key in { p: 1, q: 2 }) seen.push(key);
  early = () => 3;
  return [seen, index, value, key, early(), later.name];
}

export function parameters() {
  function f(a, b = a + 1, { c, ...others } = { c: b, d: 4 }) {
    var b;
    a++;
    c *= 2;
    if (arguments.length > 1) return [a, b, c, arguments[0]];
    return [a, b, c, others];
  }
  const object = (n) => ({ n });
  return [f(1), f(1, 5), f.length, f.name, object(1), object.name];
}

export function tryAndFinally() {
  const log = [];
  const f = (n) => {
    for (let i = 0; i < 3; i++) {
      try {
        if (i === n) return "returned";
        if (i === 1) throw new RangeError("thrown");
        continue;
      } catch ({ message }) {
        message += "!";
        log.push(message);
      } finally {
        log.push(i);
        if (n === 2 && i === 2) break;
      }
    }
    return "ended";
  };
  return [f(0), f(2), f(9), log];
}

export function switchesAndLabels() {
  const log = [];
  outer: for (const value of ["a", 1, null, "stop", 2]) {
    switch (value) {
      default:
        let shared = "default";
        log.push(shared);
      case "a":
        log.push("a");
        continue;
      case null:
        break;
      case "stop":
        break outer;
    }
    log.push("after");
  }
  return log;
}

export function generators() {
  const log = [];
  function* counter() {
    const getters = [];
    try {
      outer: for (let i = 0; ; i++) {
        getters.push(() => i);
        switch (i) {
          case 1:
            continue outer;
        }
        const reply = i > 2 ? yield getters.map((get) => get()) : yield* [i];
        if (reply) return reply;
      }
    } finally {
      log.push("closed");
    }
  }
  for (const value of counter()) if (log.push(value) > 2) break;
  return log;
}

export async function waiting() {
  let [total, missing] = [0, undefined];
  async function* source() {
    yield 1;
    yield 2;
  }
  for await (let value of source()) {
    value *= 2;
    total += await value;
  }
  do total++;
  while (await (total < 8));
  missing ??= await 5;
  const object = { add: (n) => n + total };
  return [
    total,
    missing,
    total && (await 1),
    object?.add(await 2),
    object.none?.(await 3),
    await (async (n) => n + 1)(1),
  ];
}

export function templatesAndPatterns() {
  const tags = {
    mark: "!",
    tag(texts, ...values) {
      return texts.raw.join(this.mark) + values;
    },
  };
  let a, b, rest;
  const holder = {};
  [a = 4, holder.x, ...rest] = [undefined, 2, 3];
  ({ a: b, ["k" + 1]: holder.y = 9 } = { a });
  return [tags.tag`x${a}\n${b}`, { a, b, rest }, holder, [, 1].length];
}

export function errors() {
  const attempts = [
    () => {
      const fixed = 1;
      fixed = 2;
    },
    () => {
      early;
      let early = 1;
      early++;
    },
    () => null.x,
    () => 0(),
    () => {
      Object.freeze({ x: 1 }).x = 2;
    },
  ];
  return attempts.map((attempt) => {
    try {
      attempt();
    } catch (error) {
      return error.name;
    }
  });
}
