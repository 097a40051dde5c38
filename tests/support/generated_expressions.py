"""Random expressions for `tests/language/project`. Now and then a part has the wrong type, so that many fail.

They keep clear of the documented differences: nothing is divided by zero, and no arm of a condition fails.
"""

import random
import re

# In a form, <S> stands for a string, <N> a number, <B> a bool, <L> a sequence, <M> a mapping and <A> anything.
# A small letter stands for a plain value of that kind.
PLAIN = {
    "S": r'"" | "a" | "b,a" | "12" | "true" | " É\n" | "size" | var.word | tostring(null) | var.password',
    "N": r"0 | 1 | 2 | 3 | 10 | 0.5 | 0.1 | -1 | -2.25 | 1e7 | var.n",
    "B": r"true | false",
    "L": r'[] | [1] | ["a", "b"] | [2, "a"] | [[1], []] | [null] | var.zones | var.ports | var.names | local.rows',
    "M": r'{} | { a = 1 } | { a = "x", b = 2 } | { b = [1] } | var.spelt | var.tags | var.nodes | local.login',
    "A": r"null",
}
FORMS = {
    "S": r"""
        "${<S>}-${<N>}" | "%{ if <B> }y%{ else }n%{ endif }" | "%{ for x in <L> }${x},%{ endfor }" | upper(<S>)
        lower(<S>) | title(<S>) | trimspace(<S>) | trim(<S>, <S>) | join(<S>, <L>) | substr(<S>, <N>, <N>) | strrev(<S>)
        replace(<S>, <S>, <S>) | replace(<S>, "/[a-z]?/", <S>) | format("%5s:%v", <S>, <A>) | format("%.1f", <N>)
        format("%03d", <N>) | jsonencode(<A>) | yamlencode(<A>) | tostring(<A>) | base64encode(<S>) | md5(<S>)
        coalesce(<S>, <S>) | urlencode(<S>) | cidrhost("10.0.0.0/29", <N>) | cidrsubnet("10.0.0.0/24", 2, abs(<N>))
    """,
    "N": r"""
        (<N> + <N>) | (<N> - <N>) | (<N> * 3) | (<N> / 4) | (<N> % 4) | <n> + <n> / 8 - <n> | length(<L>) + 0
        length(<S>) + 0 | length(<M>) + 0 | max(<N>, <N>) | min(<L>...) | abs(<N>) | floor(<N>) | ceil(<N>) | sum(<L>)
        tonumber(<S>) | index(<L>, <A>) + 0
    """,
    "B": r"""
        (<A> == <A>) | (<L> != <L>) | (<M> == <M>) | (<N> < <N>) | (<N> >= <N>) | (<b> && <B>) | (<b> || <B>) | !(<B>)
        <b> || <b> && <n> > <n> == <b> | can(<A>) | contains(<L>, <A>) | startswith(<S>, <S>) | alltrue(<L>)
        anytrue([<B>, <B>]) | tobool(<S>) | issensitive(<A>)
    """,
    "L": r"""
        [<A>, <A>] | [<S>, <N>] | [<L>, <L>] | [<M>, <M>] | [for x in <L> : [x, <A>]] | (<A>)[*] | (<L>)[*].name
        [for k, x in <M> : k if x != <a>] | concat(<L>, <L>) | flatten(<L>) | distinct(<L>) | compact(<L>) | sort(<L>)
        reverse(<L>) | slice(<L>, <N>, <N>) | tolist(<L>) | toset(<L>) | keys(<M>) | values(<M>) | split(<S>, <S>)
        setunion(<L>, <L>) | setintersection(<L>, <L>) | setsubtract(<L>, <L>) | setproduct(<L>, <L>) | range(<N>)
        chunklist(<L>, <N>) | coalescelist(<L>, <L>) | formatlist("%v%s", <L>, <S>) | regexall("[a-z]", <S>)
        (<B> ? <l> : <l>) | coalesce(<L>, <L>)
    """,
    "M": r"""
        { a = <A>, b = <A> } | { (<S>) = <A> } | { for x in <L> : x => <A> } | { for k, x in <M> : <S> => x... }
        merge(<M>, <M>) | tomap(<M>) | zipmap(<L>, <L>) | transpose(<M>) | (<B> ? <m> : <m>)
    """,
    "A": r"""
        (<B> ? <a> : <a>) | try(<A>, <A>) | (<L>)[<n>] | element(<L>, <N>) | one(<L>) | lookup(<M>, <S>, <A>) | (<M>).a
        coalesce(<A>, <A>) | jsondecode(jsonencode(<A>)) | yamldecode(yamlencode(<A>)) | nonsensitive(<A>)
        sensitive(<A>)
    """,
}


def generate(seed, count):
    chance = random.Random(seed)

    def expression(kind, depth):
        if kind == "A" or chance.random() < 0.06:
            kind = chance.choice("SNBLMA")
        table = FORMS if chance.random() < depth / 2 else PLAIN
        form = chance.choice(re.split(r" \| |\n +", table[kind].strip()))
        return re.sub(r"<(\w)>", lambda part: expression(part[1].upper(), depth - 1 if part[1].isupper() else 0), form)

    return list(dict.fromkeys(expression("A", chance.choice([2, 2, 3])) for _ in range(count)))
