% Whether some acyclic graph has an edge for each drawn edge of a cluster graph.
% Input: member(End, Node), where a node is its own member; demands(Edge, End, End).
%
% Each drawn edge picks one member at either end. It passes through a vertex of its own, so
% the program grows with the sum of the two sizes, not their product.

% The caller assumes these, to find the edges to blame.
{ kept(Edge) } :- demands(Edge, _, _).

{ leaves(Edge, Node) : member(Tail, Node) } = 1 :- demands(Edge, Tail, _), kept(Edge).
{ enters(Edge, Node) : member(Head, Node) } = 1 :- demands(Edge, _, Head), kept(Edge).

#edge (Node, through(Edge)) : leaves(Edge, Node).
#edge (through(Edge), Node) : enters(Edge, Node).

#show.
