"""Checks a program's types against the library, and makes its nodes."""

from tertulia.dataflow.graph import Node, constant
from tertulia.dataflow.library import Function, Library, Parameter
from tertulia.dataflow.lispress import Call, Expression, LispressError, Literal, Type
from tertulia.dataflow.types import fits, substitute


def check(program: Expression, library: Library) -> Node:
    """The program as typed nodes that have not run. Raises LispressError."""
    nodes: dict[Expression, Node] = {}

    def build(expression: Expression) -> Node:
        if expression not in nodes:
            if isinstance(expression, Literal):
                value = expression.value
                node = constant(value.strip(" ") if isinstance(value, str) else value)
            elif function := library.functions.get(expression.name):
                node = _call(expression, function, [build(arg) for arg in expression.args])
            else:
                reason = f"there is no function {expression.name[:80]}"
                raise LispressError(reason, expression.position)
            if expression.stated and not fits(node.type, expression.stated):
                reason = f"expected {expression.stated} but found {node.type}"
                raise LispressError(reason, expression.position)
            nodes[expression] = node
        return nodes[expression]

    return build(program)


def _call(call: Call, function: Function, args: list[Node]) -> Node:
    bound: dict[str, Type] = dict(zip(function.variables, call.type_args, strict=False))
    named = call.keywords.values()
    unnamed = [parameter for name, parameter in function.parameters.items() if name not in named]
    given: dict[str, Node] = {}
    for index, arg in enumerate(args):
        position = call.args[index].position
        parameter: Parameter | None
        if index in call.keywords:
            # SMCalFlow has several names for the one argument of a field's function.
            parameter = function.parameters.get(
                call.keywords[index], function.parameters.get("obj")
            )
            if not parameter or parameter.name in given:
                reason = f"{call.name} takes no further :{call.keywords[index][:80]}"
                raise LispressError(reason, position)
        else:
            # An optional parameter that the argument does not fit was left out.
            while unnamed[1:] and unnamed[0].optional and not fits(arg.type, unnamed[0].type, {}):
                del unnamed[0]
            if not unnamed:
                raise LispressError(f"{call.name} has too many arguments", position)
            parameter = unnamed.pop(0)
        if not fits(arg.type, parameter.type, bound):
            wanted = substitute(parameter.type, bound)
            raise LispressError(f"{call.name} expects {wanted} but got {arg.type}", position)
        given[parameter.name] = arg
    for name, parameter in function.parameters.items():
        if name not in given and not parameter.optional:
            raise LispressError(f"{call.name} lacks its argument {name}", call.position)
    if call.keywords:
        given = {name: given[name] for name in function.parameters if name in given}
    return Node(call.name, substitute(function.result, bound), given)
