% Sets all the switches of walks.lp in one step. The solver looks for unsupported walks after each
% assumption that touches them, which on a large graph takes half of its time.
% The caller assumes these wishes instead, and `now` last.

{ now }.
{ wish_source(Node); wish_closed(Node); wish_acted(Node) } :- node(Node).

:- now, node(Node), source(Node), not wish_source(Node).
:- now, node(Node), wish_source(Node), not source(Node).
:- now, node(Node), closed(Node), not wish_closed(Node).
:- now, node(Node), wish_closed(Node), not closed(Node).
:- now, node(Node), acted(Node), not wish_acted(Node).
:- now, node(Node), wish_acted(Node), not acted(Node).
