' Brings report sheets in from the scratch workbook.
Option Explicit
Option Private Module

' An existing sheet is refilled, not replaced: deleting it would turn every formula that points at it into #REF!.
Public Sub PlaceSheet(ByVal book As Workbook, ByVal sheetName As String, ByVal drawn As Worksheet, ByVal hide As Boolean)
    Dim target As Worksheet, staged As Worksheet, backup As Worksheet, wasVisible As Long
    Set target = FindSheet(book, sheetName)
    Set staged = CopySheet(drawn, book)
    If target Is Nothing Then
        Undo.Add Array("new sheet", staged)
        staged.Name = sheetName
        Set target = staged
    Else
        Leftovers.Add staged
        wasVisible = target.Visible
        target.Visible = xlSheetVisible
        Set backup = CopySheet(target, book)
        Leftovers.Add backup
        Undo.Add Array("old sheet", target, backup, wasVisible)
        Refill target, staged
    End If
    If hide Then target.Visible = xlSheetHidden
End Sub

' What a person can add to a sheet of ours, and refilling it would lose.
Public Sub RequirePlain(ByVal ws As Object)
    Dim threads As Long, found As String
    On Error Resume Next
    threads = ws.CommentsThreaded.Count  ' not in every Excel
    On Error GoTo 0
    If ws.Comments.Count + threads > 0 Then found = "comments"
    If ws.PivotTables.Count > 0 Then found = "a pivot table"
    If found <> "" Then Refuse "Sheet """ & ws.Name & """ has " & found & ", which drawing it again would lose. Move that to a sheet of your own, or type it into the NOTE column."
End Sub

' Copy returns nothing, and puts the copy before any hidden sheets at the end, so it is found by its new name.
Private Function CopySheet(ByVal source As Worksheet, ByVal book As Workbook) As Worksheet
    Dim known As String, ws As Worksheet
    For Each ws In book.Worksheets
        known = known & "/" & ws.Name & "/"
    Next
    source.Copy After:=book.Sheets(book.Sheets.Count)
    For Each ws In book.Worksheets
        If InStr(known, "/" & ws.Name & "/") = 0 Then Set CopySheet = ws
    Next
End Function

Public Sub DeleteSheet(ByVal ws As Worksheet)
    ws.Visible = xlSheetVisible  ' a very hidden sheet cannot be deleted
    ws.Delete
End Sub

' Makes the target like the source, a sheet of the same workbook, which loses its filter and charts.
Public Sub Refill(ByVal target As Worksheet, ByVal source As Worksheet)
    Dim filtered As String, i As Long
    target.Visible = xlSheetVisible
    If source.AutoFilterMode Then filtered = source.AutoFilter.Range.Address
    Unfilter source
    Unfilter target
    For i = target.ChartObjects.Count To 1 Step -1
        target.ChartObjects(i).Delete
    Next
    target.Cells.Clear
    Application.CopyObjectsWithCells = False  ' the charts move in CopyLayout
    source.Cells.Copy Destination:=target.Cells(1, 1)
    Application.CopyObjectsWithCells = True
    CopyLayout target, source, filtered
End Sub

' Under a filter, Copy and Clear reach only the visible rows.
Private Sub Unfilter(ByVal ws As Worksheet)
    Dim table As ListObject
    ws.AutoFilterMode = False
    For Each table In ws.ListObjects
        table.ShowAutoFilter = False
    Next
End Sub

' What does not travel with the cells. None of it is data, and page set-up fails on a computer with no printer,
' so a failure here does not cost the user the audit.
Private Sub CopyLayout(ByVal target As Worksheet, ByVal source As Worksheet, ByVal filtered As String)
    Dim i As Long
    On Error Resume Next
    If filtered <> "" Then target.Range(filtered).AutoFilter
    For i = source.ChartObjects.Count To 1 Step -1
        MoveChart source.ChartObjects(i), source, target
    Next
    CopyPanes target, source
    target.PageSetup.PrintArea = source.PageSetup.PrintArea
    target.PageSetup.PrintTitleRows = source.PageSetup.PrintTitleRows
    target.PageSetup.Orientation = source.PageSetup.Orientation
    Err.Clear
End Sub

Private Sub MoveChart(ByVal frame As Object, ByVal source As Worksheet, ByVal target As Worksheet)
    Dim box As Variant, bars As Object, i As Long
    box = Array(frame.Left, frame.Top, frame.Width, frame.Height)
    source.Activate
    frame.Chart.Location xlLocationAsObject, target.Name
    Set frame = target.ChartObjects(target.ChartObjects.Count)
    frame.Left = box(0)
    frame.Top = box(1)
    frame.Width = box(2)
    frame.Height = box(3)
    For i = 1 To frame.Chart.SeriesCollection.Count
        Set bars = frame.Chart.SeriesCollection(i)
        bars.Formula = Replace(bars.Formula, Quoted(source.Name), Quoted(target.Name))
    Next
    target.Activate
    target.Cells(1, 1).Select  ' the move leaves the chart selected
End Sub

Private Function Quoted(ByVal sheetName As String) As String
    Quoted = "'" & Replace(sheetName, "'", "''") & "'!"
End Function

' Frozen panes belong to the window, so each sheet must be shown in turn.
Private Sub CopyPanes(ByVal target As Worksheet, ByVal source As Worksheet)
    Dim rowCount As Long, columnCount As Long
    source.Activate
    rowCount = ActiveWindow.SplitRow
    columnCount = ActiveWindow.SplitColumn
    target.Activate
    If ActiveWindow.SplitRow = rowCount And ActiveWindow.SplitColumn = columnCount Then Exit Sub
    ActiveWindow.FreezePanes = False
    ActiveWindow.ScrollRow = 1
    ActiveWindow.ScrollColumn = 1
    ActiveWindow.SplitRow = rowCount
    ActiveWindow.SplitColumn = columnCount
    If rowCount + columnCount > 0 Then ActiveWindow.FreezePanes = True
End Sub
