% The edges of one type in a graph that is compatible with a cluster graph.
% Input:  member(End, Node), where a node is its own member; permits(End, End);
%         demands(End, End); implied(Node, Node); `directed`, unless the edges are bidirected.
% Output: link(From, To). A bidirected edge runs from the lower node to the higher.

#defined directed/0.
#defined member/2.
#defined permits/2.
#defined demands/2.
#defined implied/2.

spans(Tail, Head, From, To) :-
    permits(Tail, Head), member(Tail, From), member(Head, To), From != To.

stands_for(Tail, Head, From, To) :- spans(Tail, Head, From, To), directed.
stands_for(Tail, Head, From, To) :- spans(Tail, Head, From, To), not directed, From < To.
stands_for(Tail, Head, To, From) :- spans(Tail, Head, From, To), not directed, To < From.

% A drawn edge permits every edge between its ends, and requires at least one.
permitted(From, To) :- stands_for(_, _, From, To).
{ link(From, To) } :- permitted(From, To).
:- demands(Tail, Head), not link(From, To) : stands_for(Tail, Head, From, To).

% Dropout joins successive indicators in every compatible graph.
link(From, To) :- implied(From, To).

#edge (From, To) : link(From, To), directed.

#show link/2.
